# Each resource and each holder of a cap. tests/cluster/limit_order.bats compares the order with Slurm's.
version: 1
default_qos: keys

qos:
  keys: {max_nodes_per_job: 2, max_mem_per_user: 8G, max_submitted_per_user: 10}
  named: {slurm: {MaxTRESPerJob: node=2, MaxTRESPerUser: mem=8G, MaxSubmitJobsPerUser: 10}}
  closed: {max_jobs_per_user: 0}
  short: {max_time: 1h, max_cores_per_user: 8}
  staging: {max_time: 24h}
  banned: {max_time: 24h}
  # After the two above, so that a hint that named them would not read "use QOS long".
  long: {max_time: 24h}

partitions:
  main: {nodes: "n[1-4]", default: true, qos: [keys, named, closed, short, long, banned]}
  wide: {nodes: "n[1-4]", qos: [long], min_nodes_per_job: 2}
  transfer: {nodes: n4, qos: [staging], max_time: 12h}

accounts:
  science: {max_cores_per_account: 64, max_nodes_per_job: 3}
  lab: {parent: science, max_gpus_per_user: {h200: 1}, users: {ana: {}, boss: {max_gpus: {h200: unlimited}}}}

rules:
  - {name: banned, when: job.qos == "banned", reject: not today}

tests:
  - {user: ana, submit: sbatch -N3 job.sh, expect: {reject: "QOS keys allows 2 nodes per job, and this job alone needs 3 nodes"}}
  - {user: ana, submit: sbatch -q named -N3 job.sh, expect: {reject: QOS named allows 2 nodes per job}}
  - {user: ana, submit: sbatch -N2 --mem=4G job.sh, expect: accept}
  - {user: ana, submit: sbatch -N2 --mem=5G job.sh, expect: {reject: "8G of memory per user, and this job alone needs 10G"}}
  - {user: ana, submit: sbatch -q named -N2 --mem=5G job.sh, expect: {reject: 8G of memory per user}}
  - {user: ana, submit: sbatch -a 1-10 job.sh, expect: accept}
  - {user: ana, submit: sbatch -a 0-10 job.sh, expect: {reject: 10 submitted jobs per user}}
  - {user: ana, submit: sbatch -q named -a 0-10 job.sh, expect: {reject: 10 submitted jobs per user}}
  - {user: ana, submit: sbatch -q closed job.sh, expect: {reject: "needs 1 running job; use QOS keys or named or short or long"}}
  - {user: ana, submit: sbatch -q long -p wide -N1 job.sh, expect: {reject: it is for jobs of at least 2 nodes}}
  - {user: ana, submit: sbatch -q long -n 65 job.sh, expect: {reject: account science allows 64 cores at once}}
  - {user: ana, submit: sbatch -q long -N4 job.sh, expect: {reject: account science allows 3 nodes per job}}
  - {user: ana, submit: "sbatch --gpus=h200:2 job.sh", expect: {reject: account lab allows you 1 h200 GPU}}
  - {user: ana, submit: "sbatch --gpus=a100:2 job.sh", expect: accept}
  - {user: boss, submit: "sbatch --gpus=h200:2 job.sh", expect: accept}
  - name: a job without a time limit gets that of its QOS
    user: ana
    submit: sbatch -q short job.sh
    expect: {time: 1h}
  - name: even where its partition would then never start it
    user: ana
    submit: sbatch -q staging -p transfer job.sh
    expect: {reject: "it allows 12h at most, and without --time Slurm would give the job 24h; add --time"}
  - name: a hint leaves out the QOS that the partition or a rule would refuse
    user: ana
    submit: sbatch -q short -N3 -t 5:00:00 job.sh
    expect: {reject: "lower --time, or use QOS long"}
  - name: the components of a heterogeneous job add up
    user: ana
    submit: "sbatch -q short -n 6 : -q short -n 3 job.sh"
    expect: {reject: "8 cores per user, and this job's components together need 9 cores"}
  - {user: ana, submit: "sbatch -q short -n 6 : -q short -n 2 job.sh", expect: accept}
  - {user: ana, submit: "sbatch -q short -n 6 : -q long -n 6 job.sh", expect: accept}
  - name: an update of a whole heterogeneous job is judged as a whole
    user: ana
    submit: "sbatch -q short -n 1 : -q short -n 1 job.sh"
    update: scontrol update JobId=7 NumTasks=5
    expect: {reject: "components together need 10 cores"}
  - name: a component's range is cut to what the earlier ones leave
    user: ana
    submit: "sbatch -q short -n 4 : -q short -N1-4 -c2 job.sh"
    expect: {warn: the job gets 2 nodes at most}
  - name: a range that reaches a minimum is raised to it
    user: ana
    submit: sbatch -q long -p wide -N1-3 job.sh
    expect: {min_nodes: 2, max_nodes: 3}
  - name: a partition stays on the list if the top of the range reaches its minimum
    user: ana
    submit: sbatch -q long -p wide,main -N1-3 job.sh
    expect: {partition: [wide, main]}
  - name: a limit that the cluster has and the policy does not
    user: ana
    submit: sbatch -q long -N2 job.sh
    cluster: {limits: {users: {lab/ana: {GrpTRES: node=1}}}}
    expect: {reject: account lab allows you 1 node}
  - {user: ana, submit: sbatch -q banned job.sh, expect: {reject: not today}}
