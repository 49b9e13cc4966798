# After the filter of Niflheim at DTU, github.com/OleHolmNielsen/Slurm_tools.
version: 1

data:
  # A partition belongs to the family that its name starts with.
  families:
    - {prefix: xeon24, cores: 24,  whole_nodes: false, gpus: false}
    - {prefix: xeon32, cores: 32,  whole_nodes: false, gpus: false}
    - {prefix: xeon40, cores: 40,  whole_nodes: true,  gpus: false}
    - {prefix: xeon56, cores: 56,  whole_nodes: true,  gpus: false}
    - {prefix: epyc96, cores: 96,  whole_nodes: true,  gpus: false}
    - {prefix: sm3090, cores: 80,  whole_nodes: false, gpus: true}
    - {prefix: a100,   cores: 128, whole_nodes: false, gpus: true}
    - {prefix: h200,   cores: 96,  whole_nodes: false, gpus: true}

rules:
  - name: reserved-name
    when: job.job_name == "MAINT"
    reject: the job name MAINT is reserved; choose another

  - name: zero-memory
    when: '[job.mem, job.mem_per_cpu, job.mem_per_gpu].exists(m, has(m) and m == 0M)'
    reject: a memory request of 0 takes all of a node's; say how much the job needs

  - name: fixed-shape
    events: update
    when: job.partitions != old.partitions or has(asked.nodes) or job.ntasks != old.ntasks
    reject: a job keeps its partition, nodes and tasks; cancel it and submit a new one

  - name: submission
    events: submit
    rules:
      - name: arguments
        when: job.args.size() > 10 or job.args.map(a, a.size() + 1).sum() > 1024
        reject: a script takes 10 arguments and 1024 characters at most; put the rest in a file

      - name: partition-required
        when: not has(job.partitions)
        reject: choose a partition with --partition; sinfo lists them

      - name: interactive
        when: job.interactive
        let:
          listed: cluster.partitions.filter(p, p.name in job.partitions)
          cap: (listed.map(p, p.max_time) + [4h]).min()
        set:
          time: $(if(has(job.time), min(job.time, cap), cap))
        warn: an interactive job here runs for $(cap) at most

      - name: big-memory
        when:
          - job.partitions.exists(p, p.contains("xeon32_"))
          - job.mem < 700000M and job.mem_per_cpu < 21875M
        reject: the big-memory nodes are for --mem=700000M or --mem-per-cpu=21875M, or more

      - name: default-nodes
        when: not has(job.nodes)
        set: {nodes: 1}
        warn: this job has no --nodes, so it gets 1

      - name: default-tasks
        when: not has(job.ntasks)
        set: {ntasks: $(job.nodes * job.ntasks_per_node)}
        warn: this job has no --ntasks, so it gets $(job.ntasks)

      - name: family
        for: {p: job.partitions}
        let:
          family: data.families.find(f, p.starts_with(f.prefix))
          used: job.ntasks * job.cpus_per_task
          held: job.max_nodes * family.cores
        first:
          - when: not has(family)
            reject: partition $(p) takes no jobs; sinfo lists the others
          - when: family.gpus and job.gpus == 0
            reject: partition $(p) is for GPU jobs; ask for at least one, as with --gpus=1
          - when: [not family.gpus, family.whole_nodes or job.max_nodes > 1, used != held]
            reject: in $(p) this job must use all $(held) cores of its nodes, and it uses $(used)

tests:
  - submit: sbatch job.sh
    expect: {reject: choose a partition}
  - submit: sbatch -p login job.sh
    expect: {reject: takes no jobs}
  - submit: sbatch -p xeon24 job.sh a b c d e f g h i j k
    expect: {reject: 10 arguments}
  - submit: sbatch -p xeon24 job.sh
    expect: {nodes: 1, ntasks: 1, warn: [no --nodes, no --ntasks]}
  - submit: sbatch -p epyc96 -N3 --ntasks-per-node=48 -c2 job.sh
    expect: {ntasks: 144}
  - submit: sbatch -p xeon32_4096 --mem=600G job.sh
    expect: {reject: big-memory}
  - submit: salloc -p xeon24,xeon24_test
    cluster: {partitions: {xeon24: {max_time: 50h}, xeon24_test: {max_time: 30m}}}
    expect: {time: 30m, warn: 30m at most}
  - submit: sbatch -p xeon24 -N1 -n4 job.sh
    update: scontrol update JobId=1 NumTasks=8
    expect: {reject: keeps its partition}
  - submit: sbatch -p xeon24 -N1 -n4 job.sh
    update: scontrol update JobId=1 NumNodes=2-2
    expect: {reject: keeps its partition}
  - name: mended, a count of zero is no GPU
    submit: sbatch -p a100 -N 1 -n 1 --gres=gpu:0 job.sh
    expect: {reject: for GPU jobs}
  - name: mended, GPUs for the whole job
    submit: sbatch -p a100 -N 1 -n 1 --gpus=1 job.sh
    expect: accept
  - name: mended, every partition of a list is judged
    submit: sbatch -p xeon24el8,xeon40el8 -N 1 -n 1 job.sh
    expect: {reject: all 40 cores}
  - name: mended, zero memory for each GPU
    submit: sbatch -p a100 -N 1 -n 1 --gres=gpu:1 --mem-per-gpu=0 job.sh
    expect: {reject: memory request of 0}
  - name: mended, the reserved name in an update
    submit: sbatch --hold -p xeon24el8 -N 1 -n 4 job.sh
    update: scontrol update JobId=1 JobName=MAINT
    expect: {reject: is reserved}
  - name: mended, zero memory in an update
    submit: sbatch --hold -p xeon24el8 -N 1 -n 4 job.sh
    update: scontrol update JobId=1 MinMemoryNode=0
    expect: {reject: memory request of 0}
  - name: mended, an update may restate the tasks
    submit: sbatch --hold -p xeon24el8 -N 1 -n 4 job.sh
    update: scontrol update JobId=1 NumTasks=4
    expect: accept
