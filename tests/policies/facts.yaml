# The clock, a user's running GPUs, a partition's default memory, and the admin comment.
version: 1
settings: {timezone: Asia/Tokyo}

rules:
  - name: clock
    when: job.job_name == "clock"
    warn: it is $(cluster.now.weekday()) at $(cluster.now.hour()), begin=$(has(job.begin.weekday())).
  - name: gpus
    when: user.running_gpus + job.gpus > 4
    reject: you hold $(user.running_gpus) GPUs
  - name: memory
    when: job.job_name == "memory"
    for: {p: cluster.partitions}
    warn: $(p.name) $(coalesce(p.default_mem_per_cpu, p.default_mem_per_node)) $(has(p.default_mem_per_cpu)).
  - name: note
    when: job.job_name == "note"
    set: {admin_comment: asked for $(job.time)}

tests:
  - {submit: sbatch -J clock j, now: "2025-08-17T14:59Z", expect: {warn: "sunday at 23, begin=false."}}
  - {submit: sbatch -J clock j, now: "2025-08-17T15:00Z", expect: {warn: "monday at 0,"}}
  - {submit: sbatch -G2 j, user: {name: ana, running_gpus: 2}, expect: accept}
  - {submit: sbatch -G2 j, user: {name: ana, running_gpus: 3}, expect: {reject: you hold 3 GPUs}}
  - submit: sbatch -J memory j
    cluster:
      partitions:
        a: {default: true, default_mem_per_cpu: 2G}
        b: {default_mem_per_node: 8G}
    expect: {warn: [a 2G true., b 8G false.]}
  - {submit: sbatch -J note -t 60 j, expect: {admin_comment: asked for 1h}}
  - submit: sbatch -J note -t 60 j
    update: scontrol update TimeLimit=30
    expect: {time: 30m, admin_comment: asked for 1h}
