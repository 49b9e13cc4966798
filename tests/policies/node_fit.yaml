# What a user is told when no node could run the job. tests/differential shows that Slurm agrees.
version: 1
partitions:
  gpu: {nodes: "a1,h1", default: true, max_mem_per_node: 20000M, default_mem_per_gpu: 9000M}

tests:
  - name: without --mem, Slurm holds all of a node's memory against MaxMemPerNode
    submit: sbatch --gres=gpu:1 job.sh
    cluster: &cluster
      select: {unit: core, memory: true}
      nodes:
        a1: {cores: 8, memory: 32000M, gres: "gpu:a100:2"}
        h1: {cores: 8, memory: 32000M, gres: "gpu:h200:2"}
    expect: {reject: "without --mem Slurm counts 32000M; add --mem"}
  - submit: sbatch --gres=gpu:1 --mem-per-gpu=1G job.sh
    cluster: *cluster
    expect: {reject: use --mem in place of --mem-per-gpu}
  - submit: sbatch --gres=gpu:1 --mem=9000 job.sh
    cluster: *cluster
    expect: {mem_per_node: 9000M}
  - name: each node of a job needs each type in --gpus
    submit: sbatch --gpus=a100:1,h200:1 --mem=1G job.sh
    cluster: *cluster
    expect: {reject: "needs gpu:h200:1 on each node, and the nodes that would otherwise do have none"}
