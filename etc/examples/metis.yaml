# Metis, at Northern Illinois University, whose users write PBS scripts. See docs/user/pbs.md.
# 32 nodes of 128 cores and one GPU: 28 have 251 GB, and four with the feature `large` have 1007 GB.
version: 1
settings: {pbs: true}

let:
  chunks: job.pbs_chunks

rules:
  - name: chunk-cpus
    when: chunks.exists(c, c.ncpus > 128)
    reject: a chunk may have ncpus=128 at most, which is a whole node
  - name: chunk-gpus
    when: chunks.exists(c, c.ngpus > 1)
    reject: a chunk may have one GPU; for more GPUs, select more chunks
  - name: gpu-chunks
    when: job.gpus > 32
    reject: a job may have 32 chunks with a GPU at most, and you asked for $(job.gpus)
  - name: all-cpus
    let:
      cpus: chunks.map(c, c.count * c.ncpus).sum()
    when: cpus > 4096
    reject: the chunks may have 4096 CPUs in all, and yours have $(cpus)
  - name: least-memory
    when: chunks.exists(c, coalesce(c.mem, job.mem) < 2G)
    reject: each chunk needs mem=2gb at least
  - name: most-memory
    when: chunks.exists(c, coalesce(c.mem, job.mem) > 1007G)
    reject: a chunk may have mem=1007gb at most
  - name: large-nodes
    when: chunks.exists(c, coalesce(c.mem, job.mem) > 251G)
    add: {constraint: large}

tests:
  - name: the site's own example
    submit: sbatch cudaMPI.pbs
    script: |
      #PBS -N cudaMPI
      #PBS -j oe
      #PBS -l select=2:ncpus=8:mpiprocs=8:ngpus=1:mem=16gb
      #PBS -l walltime=00:15:0
      #PBS -m ae
      #--#PBS -A project
    expect: {nodes: 2, ntasks: 16, gpus: 2, gpus_per_node: 1, mem: 16G, time: 15m, job_name: cudaMPI}
  - name: small chunks share nodes
    submit: sbatch job.pbs
    script: "#PBS -l select=64:ncpus=2:mpiprocs=2:mem=4gb"
    expect: {nodes: 1, cores: 128, mem_per_cpu: 2G}
  - name: the whole machine
    submit: sbatch job.pbs
    script: "#PBS -l select=32:ncpus=128:mpiprocs=128:ngpus=1:mem=251gb"
    expect: {nodes: 32, cores: 4096, gpus: 32, constraint: null}
  - name: more ranks than CPUs
    submit: sbatch job.pbs
    script: "#PBS -l select=1:ncpus=4:mpiprocs=8"
    expect: {reject: more ranks than CPUs}
  - name: a chunk larger than a node
    submit: sbatch job.pbs
    script: "#PBS -l select=1:ncpus=129:mem=2gb"
    expect: {reject: ncpus=128 at most}
  - name: two GPUs in a chunk
    submit: sbatch job.pbs
    script: "#PBS -l select=1:ngpus=2:mem=2gb"
    expect: {reject: one GPU}
  - name: more GPUs than there are
    submit: sbatch job.pbs
    script: "#PBS -l select=33:ngpus=1:mem=2gb"
    expect: {reject: 32 chunks with a GPU}
  - name: more CPUs than there are, in two kinds of chunk
    submit: sbatch job.pbs
    script: "#PBS -l select=32:ncpus=128:mpiprocs=128:mem=128gb+1:ncpus=2:mpiprocs=2:mem=2gb"
    expect: {reject: yours have 4098}
  - name: too little memory
    submit: sbatch job.pbs
    script: "#PBS -l select=1:ncpus=1:mem=1gb"
    expect: {reject: mem=2gb at least}
  - name: too much memory
    submit: sbatch job.pbs
    script: "#PBS -l select=1:mem=1008gb"
    expect: {reject: mem=1007gb at most}
  - name: a large chunk goes to a large node
    submit: sbatch job.pbs
    script: "#PBS -l select=1:ncpus=8:mem=252gb"
    expect: {constraint: large}
