# What #PBS lines become, before any rule.
version: 1
settings: {pbs: true}

tests:
  - name: ranks share a chunk's CPUs
    submit: sbatch j
    script: "#PBS -l select=1:ncpus=8:mpiprocs=2:mem=16gb"
    expect: {nodes: 1, ntasks: 2, cpus_per_task: 4, mem: 16G}
  - name: a chunk has one rank unless it says more
    submit: sbatch j
    script: "#PBS -l select=3:ncpus=4"
    expect: {ntasks: 3, cpus_per_task: 4, max_nodes: 3}
  - name: CPUs that do not divide are all granted
    submit: sbatch j
    script: "#PBS -l select=2:ncpus=10:mpiprocs=8"
    expect: {nodes: 2, ntasks: 16, cores: 20}
  - name: chunks joined by +
    submit: sbatch j
    script: "#PBS -l select=1:ncpus=2:mem=2gb+2:ncpus=8:mpiprocs=4:mem=8gb"
    expect: {ntasks: 9, cores: 18, mem_per_cpu: 1G}
  - name: one-rank GPU chunks may share a node
    submit: sbatch j
    script: "#PBS -l select=4:ncpus=2:ngpus=1"
    expect: {nodes: 1, gpus: 4, gpus_per_task: 1}
  - name: unequal ranks
    submit: sbatch j
    script: "#PBS -l select=1:ncpus=2+1:ncpus=4"
    expect: {reject: differ in CPUs per rank}
  - name: unequal GPUs
    submit: sbatch j
    script: "#PBS -l select=1:ngpus=1+1:ngpus=0"
    expect: {reject: differ in GPUs per rank}
  - name: unequal memory
    submit: sbatch j
    script: "#PBS -l select=1:mem=1gb+1:mem=2gb"
    expect: {reject: differ in memory per CPU}
  - name: scatter
    submit: sbatch j
    script: "#PBS -l select=3:ncpus=2:mem=1gb,place=scatter:excl"
    expect: {nodes: 3, mem: 1G, exclusive: true}
  - name: pack
    submit: sbatch j
    script: "#PBS -l select=3:ncpus=2:mem=1gb -l place=pack"
    expect: {max_nodes: 1, cores: 6, mem: 3G}
  - name: Torque's nodes
    submit: sbatch j
    script: "#PBS -l nodes=2:ppn=4:gpus=1,mem=3gb,walltime=3600"
    expect: {nodes: 2, ntasks: 8, gpus: 2, mem: 3G, time: 1h}
  - name: the other options
    submit: sbatch j
    script: "#PBS -N a -q b -A c -M d@e -J 1-3 -o host:/logs/ -e /err"
    expect: {job_name: a, partition: b, account: c, mail_user: d@e, array_size: 3, output: "/logs/%x.o%A.%a", error: /err}
  - name: the command line wins
    submit: sbatch -N 3 --mem=1G -t 5 -G 3 -J mine j
    script: "#PBS -N a -l select=2:ncpus=2:mpiprocs=2:ngpus=2:mem=8gb,walltime=1:00:00"
    expect: {nodes: 3, ntasks: 6, mem: 1G, time: 5m, gpus: 3, job_name: mine}
  - name: an SBATCH line wins
    submit: sbatch j
    script: "#SBATCH -t 5 -n 3 --mem=100\n#PBS -l select=8:mem=8gb,walltime=1:00:00"
    expect: {ntasks: 3, mem: 100M, time: 5m}
  - name: the script's arguments are no options
    submit: sbatch j -n 7 --ignore-pbs
    script: "#PBS -l select=2"
    expect: {ntasks: 2}
  - name: --ignore-pbs
    submit: sbatch --ignore-pbs j
    script: "#PBS -N a -l select=2:ncpus=1:mpiprocs=8"
    expect: {ntasks: 1, job_name: j}
  - name: qsub's own file names yield
    submit: sbatch -e j.e%A -o j.o%A j
    script: "#PBS -j oe -o /log"
    expect: {output: /log, error: null}
  - name: a script as people save it
    submit: sbatch j
    script: "\n#--#PBS -l select=9\n\n #pbs -l SELECT=2:NCPUS=4:Mem=8GB  \t\n#PBS -l Walltime=10:00 # short"
    expect: {cores: 8, mem_per_cpu: 2G, time: 10m}
  - name: a space in a list
    submit: sbatch j
    script: "#PBS -l select=2: ncpus=4"
    expect: {reject: takes no spaces}
  - name: an unknown resource
    submit: sbatch j
    script: "#PBS -l select=2:ncpu=4"
    expect: {reject: cannot give a chunk 'ncpu'}
  - name: a count beyond Slurm
    submit: sbatch j
    script: "#PBS -l select=99999999999999999999999"
    expect: {reject: from 1 to 65533}
  - name: a size beyond Slurm
    submit: sbatch j
    script: "#PBS -l select=1:mem=99999999pb"
    expect: {reject: mem must be a size}
  - name: an open quote
    submit: sbatch j
    script: "#PBS -N 'a"
    expect: {reject: quote is not closed}
  - name: a heterogeneous job
    submit: "sbatch -n1 : -n1 j"
    script: "#PBS -l select=2"
    expect: {reject: heterogeneous}
  - name: a misspelt resource
    submit: sbatch j
    script: "#PBS -l waltime=10:00"
    expect: {reject: did you mean walltime}
  - name: a resource that sbatch would drop
    submit: sbatch j
    script: "#PBS -l pmem=8gb"
    expect: {reject: Slurm has no resource 'pmem'}
