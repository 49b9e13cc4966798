# A GPU cluster with three types of GPU, MIG slices, and a free tier that can be preempted.
# slurm.conf has SelectTypeParameters=CR_Core_Memory, and nodes with these GPUs:
#   h[1-2]  Gres=gpu:h200:4      a[1-2]  Gres=gpu:a100:4
#   l1      Gres=gpu:l40s:4      m1      Gres=gpu:1g.10gb:7
version: 1
default_qos: normal

qos:
  normal:
    priority: 100
    max_time: 48h
    preempt: [spare]
    max_gpus_per_user: {h200: 2, a100: 4, any: 8}
    max_gpus_per_account: {h200: 4}
    max_submitted_per_user: 200
  large:
    priority: 100
    max_time: 24h
    preempt: [spare]
    min_gpus_per_job: 4
    max_nodes_per_job: 2
    max_jobs_per_account: 1
  spare: {priority: 1, max_time: 24h, usage_factor: 0}

partitions:
  gpu:
    nodes: "h[1-2],a[1-2],l1"
    default: true
    default_time: 4h
    default_cores_per_gpu: 4
    default_mem_per_gpu: 16G
  mig:
    nodes: m1
    qos: [normal, spare]
    default_time: 4h
    max_time: 12h
    default_cores_per_gpu: 2
    default_mem_per_gpu: 8G
    max_gpus_per_job: 1               # a job cannot join two slices
    max_jobs_per_user: 3

accounts:
  vision: {shares: 3, groups: [vision], max_mem_per_user: 256G}
  students: {shares: 1, groups: [students], qos: [normal, spare], max_gpus_per_account: 6}

rules:
  - name: gpu-jobs-only
    when: job.gpus == 0
    reject: this cluster is for GPU jobs; ask for one, as in --gpus=l40s:1

  # Slurm holds a job to a cap by type only if the job names the type.
  - name: name-the-type
    when: not has(job.gpu_type)
    reject: name the type of GPU, as in --gpus=l40s:1; the types are h200, a100, l40s and 1g.10gb

  - name: slices
    when: job.gpu_type == "1g.10gb"
    set: {partition: mig}

tests:
  - name: a job within its caps
    user: &ana {name: ana, groups: [vision]}
    submit: sbatch --gpus=h200:2 job.sh
    expect: {partition: gpu, qos: normal, time: 4h}
  - name: each type has a cap of its own
    user: *ana
    submit: sbatch --gpus=h200:4 job.sh
    expect: {reject: "QOS normal allows 2 h200 GPUs per user, and this job alone needs 4 h200 GPUs"}
  - name: the free tier has no caps
    user: *ana
    submit: sbatch -q spare --gpus=h200:4 job.sh
    expect: accept
  - name: the large tier has a minimum
    user: *ana
    submit: sbatch -q large --gpus=a100:2 job.sh
    expect: {reject: "QOS large is for jobs of at least 4 GPUs"}
  - name: a slice goes to its partition
    user: *ana
    submit: sbatch --gpus=1g.10gb:1 job.sh
    expect: {partition: mig}
  - name: one slice for each job
    user: *ana
    submit: sbatch --gpus=1g.10gb:2 job.sh
    expect: {reject: it allows 1 GPU per job}
  - name: a job without a GPU
    user: *ana
    submit: sbatch job.sh
    expect: {reject: for GPU jobs}
  - name: a GPU without a type
    user: *ana
    submit: sbatch --gpus=1 job.sh
    expect: {reject: name the type of GPU}
