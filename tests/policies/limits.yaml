# The limits that follow from the declared sections, with no rule written.
version: 1
default_qos: normal

qos:
  normal: {max_time: 4h, max_cores_per_user: 64, max_gpus_per_user: 4}
  long: {max_cores_per_job: 1024, max_cores_per_account: 32}

partitions:
  cpu: {nodes: "c[1-4]", default: true, default_time: 1h}
  gpu: {nodes: "g[1-2]", qos: [normal], default_time: 1h, max_time: 2h, max_cores_per_user: 8}
  lab: {nodes: c1, accounts: [lab]}

accounts:
  lab:
    groups: [lab]
    max_cores_per_user: 16
    users:
      boss: {max_cores: 48}
  open: {users: [ana, boss], qos: [normal]}

tests:
  - name: the defaults are read, and the request is not edited
    user: ana
    submit: sbatch job.sh
    expect: {account: open, qos: normal, partition: cpu, time: 1h, cores: 1, warn: false}
  - name: the first account that names a user is their default
    user: boss
    submit: sbatch job.sh
    expect: {account: lab}
  - name: someone else's account
    user: ana
    submit: sbatch -A LAB job.sh
    expect: {reject: "not a member of account lab; your accounts: open"}
  - name: a mistyped account
    user: ana
    submit: sbatch -A opne job.sh
    expect: {reject: "there is no account opne (did you mean open?)"}
  - name: no account at all
    user: stranger
    submit: sbatch job.sh
    expect: {reject: user stranger has no account}
  - name: a QOS that the account may not use
    user: ana
    submit: sbatch -q long job.sh
    expect: {reject: account open may not use QOS long; you may use normal}
  - name: too long for the QOS
    user: boss
    submit: sbatch -t 4:01:00 job.sh
    expect: {reject: "QOS normal allows 4h at most, and you asked for 4h1m; lower --time, or use QOS long"}
  - name: a QOS with no time limit takes any time
    user: boss
    submit: sbatch -q long -t 10-00:00:00 -n 32 job.sh
    expect: {qos: long}
  - name: the account's cap on each user
    user: {name: bo, groups: [lab]}
    submit: sbatch -n 17 job.sh
    expect: {reject: "account lab allows you 16 cores, and this job alone needs 17"}
  - name: a user's own cap replaces it
    user: boss
    submit: sbatch -n 12 -c 4 job.sh
    expect: {cores: 48}
  - name: the QOS's cap on the account
    user: boss
    submit: sbatch -q long -n 33 job.sh
    expect: {reject: 32 cores per account}
  - name: GPUs count in every spelling
    user: ana
    submit: sbatch -p gpu -n 5 --gpus-per-task=1 job.sh
    expect: {reject: "allows 4 GPUs per user, and this job alone needs 5 GPUs"}
  - name: a partition that could not run the job is dropped, and the user told
    user: ana
    submit: sbatch -p gpu,lab,cpu -t 3:00:00 job.sh
    expect: {partition: cpu, warn: [allows 2h at most, not open to account open]}
  - name: the way out names a partition that fits
    user: ana
    submit: sbatch -p gpu -n 9 job.sh
    expect: {reject: it would fit in cpu}
  - name: a partition that does not exist
    user: ana
    submit: sbatch -p nosuch job.sh
    expect: {reject: "partition nosuch cannot run this job: it does not exist"}

  - name: whole nodes count
    user: ana
    submit: sbatch -N3 --exclusive job.sh
    cluster: &nodes
      nodes:
        c[1-3]: {cores: 32, memory: 64G, features: [old]}
        c4: {cores: 32, memory: 256G, features: [new]}
        g[1-2]: {cores: 8, memory: 32G, gres: "gpu:a100:2"}
    expect: {reject: "needs 96 cores, as it takes whole nodes"}
  - name: --mem=0 takes a node's memory, and not its cores
    user: ana
    submit: sbatch --mem=0 job.sh
    cluster: *nodes
    expect: {cores: 1, mem_per_node: 64G, node_share: 1}
  - name: more memory than any node has
    user: ana
    submit: sbatch --mem=300G job.sh
    cluster: *nodes
    expect: {reject: "needs 300G of memory on each node, and its nodes have 256G of memory at most"}
  - name: too few nodes of the kind asked for
    user: ana
    submit: sbatch -N2 -C new job.sh
    cluster: *nodes
    expect: {reject: "needs 2 nodes, and it has 1 that would do"}
  - name: tasks may spread over nodes, but not over more than were asked for
    user: ana
    submit: sbatch -N1 -n 33 job.sh
    cluster: *nodes
    expect: {reject: "needs 33 cores, and it has 32 on 1 node"}
  - name: memory per core spreads too
    user: ana
    submit: sbatch -n 28 --mem-per-cpu=16G job.sh
    cluster: *nodes
    expect: accept
  - name: a GPU type that is not there
    user: ana
    submit: sbatch -p gpu --gpus=h100:1 job.sh
    cluster: *nodes
    expect: {reject: its nodes have none}
  - name: a GPU job is shown its partition
    user: ana
    submit: sbatch --gres=gpu:2 job.sh
    cluster: *nodes
    expect: {reject: it would fit in gpu}
