# KAUST's site, on eight nodes. See docs/reference/example-site.md.
version: 1
default_qos: short

qos:
  tiny: {priority: 200, max_time: 20m, preempt: [idle], separate_fairshare: short}
  short: {priority: 100, max_time: 2h, preempt: [idle], separate_fairshare: short}
  long: {priority: 10, max_time: 72h, preempt: [idle]}
  special: {priority: 10, max_time: 72h, preempt: [idle]}
  idle: {usage_factor: 0, max_cores_per_user: 512}

partitions: # n6 is in no partition for long jobs, so short ones have it to themselves
  batch: {nodes: "n[1-6]", default: true, qos: [tiny, short], priority_tier: 30, max_cores_per_user: 256}
  pool: {nodes: n5, qos: [long], priority_tier: 10}
  interactive: {nodes: n6, qos: [special], priority_tier: 10, max_time: 12h}
  gpu: {nodes: n7, qos: [special], priority_tier: 10}
  smp: {nodes: n8, qos: [special], priority_tier: 10}
  idle: {nodes: ALL, qos: [idle], priority_tier: 1}

accounts: # 70% of the cores are allocated to groups; the pool is the rest
  grp1: {shares: 20, groups: [grp1], allocation: &own {nodes: n1, max_cores: 25%, qos: [long], bank: {core_hours: 1000}}}
  grp2: {shares: 20, groups: [grp2], allocation: {<<: *own, nodes: n2, max_cores: 20%}}
  grp3: {shares: 10, groups: [grp3], allocation: {<<: *own, nodes: n3, max_cores: 15%}}
  grp4: {shares: 5, groups: [grp4], allocation: {<<: *own, nodes: n4, max_cores: 10%}}
  acct1: {shares: 1}
  guest: {shares: 1, users: [carol]}
  test: {shares: 1}
  zebra: {shares: 1}

let: # an ordinary node; the figures are for `slurmgate test`, which knows no nodes
  node_memory: coalesce(cluster.partitions["batch"].mem_per_node, 8G)
  node_cores: coalesce(cluster.partitions["batch"].cores_per_node, 4)

rules:
  - name: default-time
    default: {time: 2h}
  - name: longest-job
    when: job.time > 72h
    reject: jobs may run 72 hours at most, and you asked for $(job.time)
  - name: idle
    when: asked.partitions == ["idle"] or job.qos == "idle"
    set: {partition: idle, qos: idle}
    accept: true
  - name: one-queue
    set: {partition: batch}
  - name: route
    first:
      - when: job.gpus > 0
        set: {partition: gpu, qos: special}
      - when: job.mem_per_node > node_memory
        set: {partition: smp, qos: special}
      - when: job.interactive and job.time <= 12h and job.nodes == 1 and job.cores <= node_cores
        set: {partition: interactive, qos: special}
      - when: job.time <= 20m
        set: {qos: tiny}
      - when: job.time <= 2h
        set: {qos: short}
      - when: has(account.allocation)
        set:
          partition: $(account.allocation.partition),pool
          qos: long
      - set: {partition: pool, qos: long}
  - name: keep-out
    for: {p: asked.partitions}
    when: p in ["gpu", "smp", "interactive"] and p not in job.partitions
    reject: this job does not need partition $(p); leave out -p, and it goes where it fits

tests:
  - name: a job with no options gets two hours on any node, and the short jobs' fairshare
    user: &ana {name: ana, groups: [grp1]}
    submit: sbatch job.sh
    expect: {partition: batch, qos: short, time: 2h, account: grp1_short, warn: false}
  - name: twenty minutes get the highest priority
    user: *ana
    submit: sbatch -t 20 job.sh
    expect: {partition: batch, qos: tiny, account: grp1_short}
  - name: a long job tries the group's own nodes, then the pool
    user: *ana
    submit: sbatch -t 10:00:00 job.sh
    expect: {partition: [own_grp1, pool], qos: long, account: grp1}
  - name: so does a short job that is made long
    user: *ana
    submit: sbatch -t 1:00:00 job.sh
    update: scontrol update TimeLimit=10:00:00
    expect: {partition: [own_grp1, pool], qos: long, account: grp1}
  - name: with the bank spent, only the pool is left
    user: *ana
    submit: sbatch -t 10:00:00 job.sh
    cluster:
      banks:
        bank_grp1: {core_hours: {deposited: 1000, used: 995}}
    expect: {partition: pool}
  - name: a guest has the pool
    user: carol
    submit: sbatch -t 10:00:00 job.sh
    expect: {partition: pool, account: guest}
  - name: four days are too long
    user: carol
    submit: sbatch -t 4-0 job.sh
    expect: {reject: 72 hours}
  - name: short jobs have a cap
    user: carol
    submit: sbatch -t 20 -n 257 job.sh
    expect: {reject: 256 cores per user}
  - name: idle is open to all
    user: carol
    submit: sbatch -p idle -t 1-0 job.sh
    expect: {partition: idle, qos: idle}
  - name: up to 512 cores
    user: carol
    submit: sbatch -p idle -n 513 job.sh
    expect: {reject: 512 cores per user}
  - name: a GPU job needs no -p
    user: carol
    submit: sbatch --gres=gpu:1 job.sh
    expect: {partition: gpu, qos: special}
  - name: nor does a large-memory job, in any spelling
    user: carol
    submit: sbatch -c 2 --mem-per-cpu=16G job.sh
    cluster:
      partitions: {batch: {nodes: unknown}, smp: {nodes: unknown}}
    expect: {partition: smp}
  - name: nor an interactive one
    user: carol
    submit: salloc -t 30
    expect: {partition: interactive}
  - name: unless it is too large for that partition
    user: carol
    submit: srun -N 2 -t 30 hostname
    expect: {partition: batch}
  - name: a job with no GPU is kept out of gpu
    user: carol
    submit: sbatch -p batch,gpu job.sh
    expect: {reject: does not need partition gpu}
  - name: asking for a whole node is no way into smp
    user: carol
    submit: sbatch -p smp --mem=0 job.sh
    expect: {reject: does not need partition smp}
