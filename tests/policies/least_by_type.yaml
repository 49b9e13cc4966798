# Slurm keeps a job that names no type waiting with QOSMinGRES, even where all GPUs are of that type.
version: 1
default_qos: pairs
qos:
  pairs: {min_gpus_per_job: {a100: 2}}

tests:
  - submit: sbatch --gpus=a100:2 job.sh
    cluster: &cluster
      nodes: {a1: {cores: 8, memory: 32G, gres: "gpu:a100:4"}}
      partitions: {main: {nodes: a1, default: true}}
    expect: accept
  - submit: sbatch --gpus=2 job.sh
    cluster: *cluster
    expect: {reject: name the type}
