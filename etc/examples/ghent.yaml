# After Ghent University's filter, github.com/hpcugent/slurm-prepilogue. The names are made up.
version: 1
settings: {exempt: []}

data:
  gpu_only: [gpu_a, gpu_b]          # or {file: gpu-partitions.txt}, which is reloaded on save
let:
  requests: job.gres + job.tres_per_job + job.tres_per_socket + job.tres_per_task

rules:
  - name: least-memory
    when: [has(job.mem), not has(job.mem_per_cpu), job.mem < 1000M]
    reject: --mem=$(job.mem) is too little; ask for 1000M or more
  - name: gpu-only
    for: {p: job.partitions}
    when:
      - p in data.gpu_only
      - job.gpus == 0 or requests.exists(r, r.matches("^gpu:(.*:)?0$"))
    reject: partition $(p) is for GPU jobs; ask for at least one, as with --gpus=1

tests:
  - submit: sbatch -p cpu --mem=1000M job.sh
    expect: accept
  - submit: sbatch -p cpu --mem=0 job.sh
    expect: {reject: too little}
  - submit: sbatch -p cpu --mem-per-cpu=50M job.sh
    expect: accept
  - name: the default partition counts, also for root
    user: root
    submit: sbatch job.sh
    cluster: {partitions: {gpu_a: {default: true}}}
    expect: {reject: gpu_a is for GPU jobs}
  - submit: sbatch -p gpu_a --sockets-per-node=1 --gpus-per-socket=1 job.sh
    expect: accept
  - submit: sbatch -p gpu_a --gpus=2 --gres=gpu:0 job.sh
    expect: {reject: for GPU jobs}
  - name: mended, every partition of a list is judged
    submit: sbatch -p gpu_a,gpu_b job.sh
    expect: {reject: for GPU jobs}
  - name: mended, no GPUs of a type are no GPUs
    submit: sbatch -p gpu_b --gres=gpu:a100:0 job.sh
    expect: {reject: for GPU jobs}
  - name: mended, an update is judged too
    submit: sbatch --hold -p cpu job.sh
    update: scontrol update JobId=1 Partition=gpu_b
    expect: {reject: for GPU jobs}
