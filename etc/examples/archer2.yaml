# After the filter of ARCHER2 at EPCC,
# github.com/EPCCed/Flexible-Slurm-Configuration-for-Large-Scale-HPC.
version: 1
settings: {exempt: [], updates: off}

data:
  cores_per_gpu: 32
let:
  # The site tells kinds of partition apart by a word in their names.
  partition: job.partitions.join(",")

rules:
  - name: partition-required
    when: not has(job.partitions)
    reject: choose a partition with --partition

  - name: node-use
    first:
      - when: partition.matches("standard|highmem")
        rules:
          - when: has(job.mem) or has(job.mem_per_cpu)
            reject: jobs in $(partition) get whole nodes with all their memory; ask for none
          - set: {exclusive: true}
      - when: partition.contains("gpu")
        rules:
          - when: job.gpus == 0
            reject: jobs in $(partition) need a GPU; ask for one, as with --gpus=1
          - when: has(job.ntasks)
            reject: jobs in $(partition) get one task for each GPU; leave out --ntasks
          - set: {ntasks: $(job.gpus), cpus-per-task: $(data.cores_per_gpu)}
      - when: partition.contains("serial")
        rules:
          - when: job.nodes > 1 or job.exclusive
            reject: jobs in $(partition) share one node; leave out --nodes and --exclusive
      - when: job.nodes > 1 and not job.exclusive
        reject: a job on $(job.nodes) nodes needs --exclusive

  - name: no-node-picking
    when: [has(job.nodelist) or has(job.exclude), not partition.contains("maintenance")]
    reject: Slurm picks the nodes here; leave out --nodelist and --exclude

  - name: qos-required
    when: not has(job.qos)
    reject: choose a QOS with --qos

  - name: reservation-qos
    when: has(job.reservation)
    let:
      needed: if(job.reservation.contains("shortqos"), "short", "reservation")
    rules:
      - when: not job.qos.contains(needed)
        reject: reservation $(job.reservation) goes with --qos=$(needed)

  - name: long
    when: [job.qos.contains("long"), not has(job.time) or job.time <= 24h]
    reject: QOS $(job.qos) is for jobs of over 24 hours; give such a --time, or another QOS

  - name: no-time
    when: not has(job.time)
    warn: this job has no --time, so it gets the default

  - name: short
    when: job.qos.contains("short")
    default: {time: 20m}
    set: {reservation: shortqos}

  - name: work-file-system
    when:
      - not job.chdir.starts_with("/mnt/lustre/a2fs") and not job.chdir.under("/work")
      - not partition.contains("serial")
    warn: compute nodes may not see $(job.chdir); submit from /work

tests:
  - submit: sbatch -q standard job.sh
    expect: {reject: choose a partition}
  - submit: sbatch -p standard job.sh
    expect: {reject: choose a QOS}
  - submit: sbatch -p highmem -q short -D /work/x job.sh
    expect: {exclusive: true, time: 20m, reservation: shortqos, warn: no --time}
  - submit: sbatch -p standard -q standard -t 5 -D /workshop job.sh
    expect: {warn: may not see /workshop}
  - submit: sbatch -p standard -q long -t 1-0 job.sh
    expect: {reject: over 24 hours}
  - submit: sbatch -p standard -q short --reservation=class job.sh
    expect: {reject: --qos=reservation}
  - submit: sbatch -p standard -q standard -w n1 job.sh
    expect: {reject: picks the nodes}
  - submit: sbatch -p gpu -q gpu job.sh
    expect: {reject: need a GPU}
  - submit: sbatch -p gpu -q gpu --gpus=2 -n2 job.sh
    expect: {reject: leave out --ntasks}
  - submit: sbatch -p serial -q serial --exclusive job.sh
    expect: {reject: share one node}
  - submit: sbatch -p other -q standard -N3 job.sh
    expect: {reject: needs --exclusive}
  - name: mended, a GPU with a type
    submit: sbatch -p gpu -q gpu-shd --gres=gpu:mi210:2 -t 10 -D /work/x job.sh
    expect: {ntasks: 2, cpus-per-task: 32, warn: false}
  - name: mended, a GPU with no count
    submit: sbatch -p gpu -q gpu-shd --gres=gpu -t 10 -D /work/x job.sh
    expect: {ntasks: 1, cpus-per-task: 32}
  - name: mended, GPUs for the whole job
    submit: sbatch -p gpu -q gpu-shd --gpus=1 -t 10 -D /work/x job.sh
    expect: {ntasks: 1, cpus-per-task: 32}
  - name: mended, --mem=0 asks for memory
    submit: sbatch -p standard -q standard --mem=0 -t 10 -D /work/x job.sh
    expect: {reject: whole nodes}
  - name: mended, a task for each GPU of each node
    submit: sbatch -p gpu -q gpu-shd --gres=gpu:1 -N 2 -t 10 -D /work/x job.sh
    expect: {ntasks: 2, cpus-per-task: 32}
