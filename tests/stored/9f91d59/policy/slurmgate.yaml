version: 1
include: [accounts.yaml, rules.d/*.yaml]
settings:
  timezone: europe/zurich
  log: /run/sandbox/log/decisions.jsonl
  exempt: [root]
  pbs: true
default_qos: short
qos:
  short: {priority: 100, max_time: 2h, max_gpus_per_job: 2, separate_fairshare: quick}
  long:
    priority: 10
    max_time: 72h
    max_cores_per_user: 8
    bank: {core_hours: 500}
    slurm: {Flags: [DenyOnLimit], MaxTRESPerJob: "mem=16G"}
partitions:
  batch: {nodes: "n[1-2]", default: true, qos: [short, long], default_time: 30m, priority_tier: 5}
  gpu: {nodes: g1, qos: [short], slurm: {OverSubscribe: EXCLUSIVE, DefMemPerCPU: 100}}
reservations:
  - {name: course, accounts: [physics], start: 2036-01-15 08:00, end: 2036-01-15 12:00, nodes: n2}
benchmark:
  mpi_init_timeout: 600
data:
  gpu_users: {file: gpu-users.txt}
let:
  wants_gpu: job.gpus > 0
tests:
  - user: ana
    submit: sbatch job.sh
    expect: {partition: batch, qos: short, account: physics_quick, time: 1h}
  - user: ana
    submit: sbatch -t 10:00:00 job.sh
    expect: {qos: long, partition: [own_physics, batch]}
  - user: ben
    submit: sbatch --gpus=1 job.sh
    expect: {reject: GPUs are not for ben}
  - user: ana
    submit: sbatch --gpus=1 -L matlab:2 job.sh
    expect: {partition: gpu, licenses: ["matlab:2", common]}
  - user: ana
    submit: sbatch job.sh
    update: scontrol update TimeLimit=5:00:00
    expect: {qos: long}
