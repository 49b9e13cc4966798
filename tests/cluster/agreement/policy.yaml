# SPDX-License-Identifier: GPL-2.0-or-later
# Routes, edits and refuses jobs by many fields, and then tells the user every field.
version: 1
default_qos: short

qos:
  short: {priority: 100, max_time: 2h}
  long: {priority: 10, max_time: 72h, max_cores_per_user: 12}

partitions:
  batch: {nodes: "n[1-4]", default: true, qos: [short, long]}
  spare: {nodes: "n[3-4]", qos: [short, long]}
  gpu: {nodes: "g[1-2]", qos: [short, long]}

accounts:
  physics: {users: [ana]}
  biology: {users: [ben]}

rules:
  - name: default-time
    default: {time: 1h}

  - name: longest-job
    when: job.time > 72h
    reject: jobs may run 72 hours at most, and you asked for $(job.time)

  - name: largest-array
    when: job.array_size > 20
    reject: an array may have 20 tasks, not $(job.array_size)

  - name: most-memory
    when: job.mem_per_node > 6G and job.cores < 4
    reject: $(job.mem_per_node) is too much for $(job.cores) cores

  - name: no-boundless-memory
    when: has(job.mem_per_gpu) and job.mem_per_gpu == 0
    reject: give --mem-per-gpu a size

  - name: most-licences
    when: job.licenses.count_of("matlab") > 3
    reject: 3 matlab licences at most

  - name: long-jobs
    when: job.time > 2h
    set: {qos: long}

  - name: reshape
    first:
      - when: job.job_name == "narrow"
        set: {ntasks: 2, cpus-per-task: 1, mem: 300M}
      - when: job.job_name == "wide"
        set: {nodes: 2, ntasks: 4, ntasks-per-node: 2, cpus-per-task: 2, mem-per-cpu: 100M}
      - when: job.job_name == "whole"
        set: {exclusive: true}
      - when: job.job_name == "accelerated"
        set: {gres: "gpu:a100:2"}
      - when: job.job_name == "plain"
        unset: [gres, constraint, mem]
      - when: job.job_name == "tuned"
        set:
          distribution: cyclic:block
          signal: B:SIGUSR1@30
          open-mode: append
          switches: 2
          switches_wait: 90s
          delay-boot: 2m
          kill-on-invalid-dep: true
          spread-job: true
          gres-flags: enforce-binding
          cpu-freq: low-high:performance
          profile: [task]
          batch: fast
      - when: job.job_name == "licensed"
        add: {licenses: common}
      - when: job.job_name == "choosy"
        set: {licenses: "matlab|comsol"}
      - when: job.job_name == "thrifty"
        set: {mem-update: 30@10}
      - when: job.job_name == "patient"
        unset: [expedited_requeue, mem-update]
      - when: job.job_name == "untuned"
        unset: [core-spec, signal, spread-job, switches]

  - name: gpu-jobs
    when: job.gpus > 0
    set: {partition: gpu}

  - name: every-field
    warn: >-
      fields: $(job.account)|$(job.qos)|$(job.partitions)|$(job.reservation)|$(job.wckey)|$(job.mcs_label)
      time $(job.time)|$(job.time_min)|$(job.begin)|$(job.deadline)|$(job.dependency)
      queue $(job.array)|$(job.array_size)|$(job.nice)|$(job.hold)|$(job.requeue)|$(has(job.requeue))
      nodes $(job.nodes)|$(job.max_nodes)|$(has(job.nodes))|$(job.nodelist)|$(job.exclude)
      tasks $(job.ntasks)|$(has(job.ntasks))|$(job.ntasks_per_node)|$(job.ntasks_per_socket)|$(job.ntasks_per_core)|$(job.ntasks_per_gpu)
      cpus $(job.cores)|$(job.cpus_per_task)|$(job.cpus_per_gpu)|$(job.mincpus)|$(job.min_cores)|$(job.core_hours)
      shape $(job.sockets_per_node)|$(job.cores_per_socket)|$(job.threads_per_core)
      sharing $(job.exclusive)|$(job.exclusive_to_user)|$(job.exclusive_to_mcs)|$(job.oversubscribe)|$(job.overcommit)|$(job.contiguous)
      memory $(job.mem)|$(job.mem_per_cpu)|$(job.mem_per_gpu)|$(job.mem_per_node)|$(job.tmp)
      gpus $(job.gres)|$(job.gpus)|$(job.gpus_per_job)|$(job.gpus_per_node)|$(job.gpus_per_socket)|$(job.gpus_per_task)|$(job.gpu_type)
      needs $(job.licenses)|$(job.constraint)|$(job.prefer)
      labels $(job.job_name)|$(job.comment)|$(job.mail_user)|$(job.mail_type)
      files $(job.chdir)|$(job.input)|$(job.output)|$(job.error)|$(job.args)
      kind $(job.interactive)|$(job.het_index)|$(job.benchmark)
      spread $(job.core_spec)|$(job.thread_spec)|$(job.switches)|$(job.switches_wait)|$(job.spread_job)|$(job.use_min_nodes)
      where $(job.cluster_constraint)|$(job.batch_constraint)|$(job.network)|$(job.burst_buffer)|$(job.submit_host)
      binding $(job.distribution)|$(job.cpu_bind)|$(job.mem_bind)|$(job.gpu_bind)|$(job.gres_flags)|$(job.cpu_freq)|$(job.gpu_freq)|$(job.power)
      start $(job.priority)|$(job.immediate)|$(job.reboot)|$(job.delay_boot)|$(job.wait_all_nodes)|$(has(job.wait_all_nodes))
      end $(job.kill_on_invalid_dep)|$(has(job.kill_on_invalid_dep))|$(job.no_kill)|$(job.signal)
      run $(job.container)|$(job.open_mode)|$(job.acctg_freq)|$(job.profile)|$(job.extra)|$(job.pty)|$(job.get_user_env)
      newer $(job.qos_list)|$(job.any_license)|$(job.expedited_requeue)|$(job.external)|$(job.mem_update)|$(job.container_type)
      segments $(job.segment)|$(job.spread_segments)|$(job.consolidate_segments)
      plugins $(job.spank_options)|$(job.benchmark_options)
