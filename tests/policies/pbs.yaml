# What #PBS lines become, before any rule.
version: 1
settings:
  pbs:
    resources:
      filesystems: ignore
      System: ignore
      ib: ignore
      model: constraint
      bigmem: {as: constraint, name: large}
      gpu_type: {as: gpu_type, values: {A100: a100, any: ""}}
      gpu_model: gpu_type
      gpu_mem: ignore
      nics: {as: gres, name: nic}
      jobfs: tmp
      matlab: licenses
      lane: partition

tests:
  - name: ranks share a chunk's CPUs
    submit: sbatch j
    script: "#PBS -l select=1:ncpus=8:mpiprocs=2:mem=16gb"
    expect: {nodes: 1, ntasks: 2, cpus_per_task: 4, mem: 16G}
  - name: a chunk has one rank unless it says more
    submit: sbatch j
    script: "#PBS -l select=3:ncpus=4"
    expect: {ntasks: 3, cpus_per_task: 4, max_nodes: 3}
  - name: CPUs that do not divide stay together on one node
    submit: sbatch j
    script: "#PBS -l select=2:ncpus=10:mpiprocs=8"
    expect: {nodes: 2, ntasks: 16, mincpus: 10}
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
    expect: {nodes: 2, ntasks: 8, gpus: 2, mem: 1536M, time: 1h}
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
    script: "#PBS -l storage=gdata"
    expect: {reject: "Slurm has no resource 'storage'; an administrator can map or ignore it"}
  - name: pmem is for each process
    submit: sbatch j
    script: "#PBS -l nodes=2:ppn=8,pmem=2gb"
    expect: {nodes: 2, ntasks: 16, mem: 16G}
  - name: a process may have several CPUs
    submit: sbatch j
    script: "#PBS -l select=1:ncpus=8:mpiprocs=2,pmem=2gb"
    expect: {cores: 8, mem: 4G}
  - name: procs counts processes on any nodes
    submit: sbatch j
    script: "#PBS -l procs=16,pmem=1gb"
    expect: {ntasks: 16, nodes: 1, max_nodes: 16, mem_per_cpu: 1G, constraint: null}
  - name: procs beside nodes
    submit: sbatch j
    script: "#PBS -l procs=16,nodes=2"
    expect: {reject: not both}
  - name: mem outside the chunks is for the job
    submit: sbatch j
    script: "#PBS -l nodes=14,mem=280mb"
    expect: {nodes: 14, mem: 20M}
  - name: also when the chunks share nodes
    submit: sbatch j
    script: "#PBS -l select=1:ncpus=2:mpiprocs=2+3 -l mem=5gb"
    expect: {cores: 5, mem_per_cpu: 1G}
  - name: and with no chunk at all
    submit: sbatch j
    script: "#PBS -l mem=128mw"
    expect: {mem: 1G}
  - name: mem beats pmem and vmem
    submit: sbatch j
    script: "#PBS -l nodes=1:ppn=4,vmem=64gb,pmem=8gb,mem=10gb"
    expect: {mem: 10G}
  - name: vmem stands in for mem
    submit: sbatch j
    script: "#PBS -l nodes=2:ppn=4,vmem=8gb"
    expect: {mem: 4G}
  - name: pvmem stands in for pmem
    submit: sbatch j
    script: "#PBS -l nodes=2:ppn=4,pvmem=1gb"
    expect: {mem: 4G}
  - name: ncpus outside the nodes is for the job
    submit: sbatch j
    script: "#PBS -l nodes=2,ncpus=8"
    expect: {nodes: 2, ntasks: 2, cores: 8}
  - name: and must match them
    submit: sbatch j
    script: "#PBS -l nodes=2:ppn=2,ncpus=8"
    expect: {reject: ncpus=8 is for the whole job}
  - name: ncpus in nodes is for each process
    submit: sbatch j
    script: "#PBS -l nodes=3:ncpus=2:ppn=2"
    expect: {nodes: 3, ntasks: 6, cpus_per_task: 2}
  - name: one chunk without select
    submit: sbatch j
    script: "#PBS -l ncpus=4:mem=8gb,gpus=1"
    expect: {nodes: 1, cores: 4, mem: 8G, gpus: 1}
  - name: gpus that may be for the job or for a node
    submit: sbatch j
    script: "#PBS -l nodes=2,gpus=2"
    expect: {reject: nodes=2:gpus=1}
  - name: a node's properties
    submit: sbatch j
    script: "#PBS -l nodes=2:ppn=2:fast:2680v4:ib:bigmem"
    expect: {nodes: 2, constraint: 2680v4&fast&large, nodelist: null}
  - name: a GPU's mode
    submit: sbatch j
    script: "#PBS -l nodes=1:ppn=1:gpus=1:exclusive_process"
    expect: {gpus: 1, constraint: null, nodelist: null}
  - name: properties that differ
    submit: sbatch j
    script: "#PBS -l nodes=1:fast+1:slow"
    expect: {reject: different kinds of node}
  - name: named nodes
    submit: sbatch j
    script: "#PBS -l nodes=n1:ppn=2+n2:ppn=2"
    expect: {nodes: 2, ntasks: 4, nodelist: 'n[1-2]'}
  - name: chunks on one host
    submit: sbatch j
    script: "#PBS -l select=2:ncpus=2:host=n1"
    expect: {max_nodes: 1, cores: 4, nodelist: n1}
  - name: "-P names the account"
    submit: sbatch j
    script: "#PBS -P lab"
    expect: {account: lab}
  - name: unless -A does
    submit: sbatch j
    script: "#PBS -A own -P lab"
    expect: {account: own}
  - name: walltime beats CPU time
    submit: sbatch j
    script: "#PBS -l walltime=1:00:00.0,cput=8:00:00"
    expect: {time: 1h}
  - name: a job that shrinks to fit
    submit: sbatch j
    script: "#PBS -l min_walltime=1:00:00,max_walltime=4:00:00"
    expect: {time: 4h, time_min: 1h}
  - name: Moab's resources
    submit: sbatch j
    script: "#PBS -l feature=a:b,qos=high,advres=slot,naccesspolicy=singlejob"
    expect: {constraint: a&b, qos: high, reservation: slot, exclusive: true}
  - name: a directory and a server
    submit: sbatch j
    script: "#PBS -d /work -q short@head -X -R oe"
    expect: {chdir: /work, partition: short}
  - name: ignored resources
    submit: sbatch j
    script: "#PBS -l select=2:system=polaris:gpu_mem=16gb,filesystems=home:eagle"
    expect: {ntasks: 2, constraint: null, mem: null}
  - name: a resource that names a feature
    submit: sbatch j
    script: "#PBS -l select=1:model=ivy:bigmem=True"
    expect: {constraint: ivy&large}
  - name: a boolean that is false
    submit: sbatch j
    script: "#PBS -l select=1:bigmem=false"
    expect: {constraint: null}
  - name: a GPU's type
    submit: sbatch j
    script: "#PBS -l select=2:ncpus=2:mpiprocs=2:ngpus=1:gpu_type=a100"
    expect: {gpus: 2, gpu_type: a100}
  - name: a value that stands for nothing
    submit: sbatch j
    script: "#PBS -l select=1:ngpus=1:gpu_type=any"
    expect: {gpus: 1, gpu_type: null}
  - name: a value that the site does not list
    submit: sbatch j
    script: "#PBS -l select=1:ngpus=1:gpu_type=k80"
    expect: {reject: 'choose one of a100, any'}
  - name: a type is one word
    submit: sbatch j
    script: "#PBS -l ngpus=1,gpu_model=a:8"
    expect: {reject: gpu_model must be a name}
  - name: generic resources are for each chunk
    submit: sbatch j
    script: "#PBS -l select=2:nics=2"
    expect: {nodes: 2, gres: 'nic:2'}
  - name: so packed chunks add up
    submit: sbatch j
    script: "#PBS -l select=2:nics=2,place=pack"
    expect: {max_nodes: 1, gres: 'nic:4'}
  - name: disk, licences and a partition
    submit: sbatch j
    script: "#PBS -l jobfs=10GB,matlab=2,lane=fast"
    expect: {tmp: 10G, licenses: 'matlab:2', partition: fast}
  - name: options win over the site's resources
    submit: sbatch -C own -A mine --tmp=1G j
    script: "#PBS -P lab -l nodes=1:fast,jobfs=10gb"
    expect: {constraint: own, account: mine, tmp: 1G}
