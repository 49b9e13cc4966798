rules:
  - name: default-time
    default: {time: 1h}
  - name: gpus
    when: wants_gpu
    rules:
      - when: not (user.name in data.gpu_users)
        reject: GPUs are not for $(user.name)
      - set: {partition: gpu}
        add: {licenses: common}
  - name: long-jobs
    when: job.time > 2h
    first:
      - when: job.account == "physics"
        set: {qos: long, partition: [own_physics, batch]}
      - set: {qos: long}
  - name: trial
    mode: audit
    when: job.cores > 2
    warn: $(job.cores) cores are many
