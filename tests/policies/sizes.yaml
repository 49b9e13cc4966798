# What rules see of a job's size, and how a request is bounded. tests/cluster/sizes.bats and
# tests/differential check the same against Slurm.
version: 1
rules:
  - name: two-gpus
    when: '"gpus" in job.comment.split(",") and job.gpus > 2'
    reject: 2 GPUs at most, and the job gets $(job.gpus)
  - name: no-gpus
    when: '"barred" in job.comment.split(",") and job.gpus > 0'
    reject: no GPUs for you
  - name: no-h200
    when: '"no-h200" in job.comment.split(",") and job.gpu_type == "h200"'
    reject: no h200 for you
  - name: no-mig
    when: '"no-mig" in job.comment.split(",") and job.gpu_type == "mig"'
    reject: no mig for you
  - name: eight-cores
    when: '"cores" in job.comment.split(",") and job.cores > 8'
    reject: 8 cores at most
  - name: little-memory
    when: '"memory" in job.comment.split(",") and job.mem_per_node > 6G'
    reject: 6G on a node at most
  - name: not-three
    when: '"not-three" in job.comment.split(",") and job.nodes == 3'
    reject: not on three nodes
  - name: few-nodes
    when: '"few" in job.comment.split(",") and job.mem_per_node > 0M and job.nodes > 3'
    reject: three nodes at most
  - name: only-three
    when: '"only-three" in job.comment.split(",") and job.nodes != 3'
    reject: only on three nodes
  - name: wide-jobs
    when: '"route" in job.comment.split(",") and job.nodes > 2'
    set: {partition: wide}
  - name: later-route
    when: '"later" in job.comment.split(",")'
    set: {partition: gpu}

tests:
  - name: GPUs on each node count on all the nodes that the tasks need
    submit: sbatch -n 32 --gres=gpu:2 job.sh
    cluster: &plain
      select: {unit: core, memory: true}
      nodes:
        n[1-4]: {cores: 8, sockets: 2, memory: 32000M, gres: "gpu:2"}
      partitions:
        main: {nodes: "n[1-4]", default: true, default_mem_per_cpu: 2000M}
        wide: {nodes: "n[1-4]", min_nodes: 2, default_mem_per_node: 3000M}
        capped: {nodes: "n[1-4]", max_mem_per_cpu: 2000M, default_mem_per_cpu: 2000M}
        defaults: {nodes: "n[1-4]", default_cpus_per_gpu: 4, default_mem_per_gpu: 9000M}
        bare: {nodes: "n[1-4]", max_nodes: 3}
        sockets: {nodes: "n[1-4]", unit: socket, default_mem_per_cpu: 1000M}
    expect: {nodes: 4, gpus: 8, cores: 32, mem_per_node: 16000M}
  - submit: sbatch -n 32 --gres=gpu:2 --comment gpus job.sh
    cluster: *plain
    expect: {reject: the job gets 8}
  - name: a job without --nodes is kept to the nodes that the rules allow
    submit: sbatch -n 4 --gres=gpu:1 --comment gpus job.sh
    cluster: *plain
    expect: {nodes: 1, max_nodes: 2, use_min_nodes: true, warn: false}
  - submit: sbatch -n 4 --spread-job --gres=gpu:2 --comment gpus job.sh
    cluster: *plain
    expect: {max_nodes: 1, gpus: 2}
  - name: a job that no placement could take past a rule is left alone
    submit: sbatch -n 3 --gpus=2 --comment gpus job.sh
    cluster: *plain
    expect: {max_nodes: , exclude: , use_min_nodes: }
  - name: a range is cut, and the user is told
    submit: sbatch -N1-4 --gres=gpu:1 --comment gpus job.sh
    cluster: *plain
    expect: {max_nodes: 2, warn: the job gets 2 nodes at most}
  - name: a range is raised where more nodes mean less on each
    submit: sbatch -N1-4 -n4 -c2 --comment memory job.sh
    cluster: *plain
    expect: {min_nodes: 4, warn: the job gets 4 nodes at least}
  - name: but not past nodes on which an even spread would pass
    submit: sbatch -N1-4 -n6 --comment memory job.sh
    cluster: *plain
    expect: {reject: add --nodes=3 --ntasks-per-node=2}
  - name: a job is kept to the nodes for which it was routed
    submit: sbatch -n 8 --comment route job.sh
    cluster: *plain
    expect: {partition: main, max_nodes: 2}
  - name: an exclusive job gets the GPUs, and memory by the default
    submit: sbatch --exclusive job.sh
    cluster: *plain
    expect: {cores: 8, gpus: 2, mem_per_node: 16000M, node_share: 1}
  - submit: sbatch --exclusive --comment barred job.sh
    cluster: *plain
    expect: {reject: no GPUs for you}
  - submit: sbatch -c 2 --mem=0 job.sh
    cluster: *plain
    expect: {cores: 2, mem_per_node: 32000M, node_share: 1}
  - submit: sbatch -c 2 job.sh
    cluster: *plain
    expect: {node_share: 0.25}
  - name: with no default, a job gets all of the memory
    submit: sbatch -p bare job.sh
    cluster: *plain
    expect: {cores: 1, mem_per_node: 32000M}
  - name: MaxMemPerCPU adds cores
    submit: sbatch -p capped --mem=9000 job.sh
    cluster: *plain
    expect: {cores: 5}
  - submit: sbatch -p capped -n 2 --mem-per-cpu=5000 job.sh
    cluster: *plain
    expect: {cores: 6}
  - name: DefCpuPerGPU and DefMemPerGPU
    submit: sbatch -p defaults --gres=gpu:2 job.sh
    cluster: *plain
    expect: {cores: 8, mem_per_node: 18000M}
  - name: a partition's MinNodes
    submit: sbatch -p wide --gres=gpu:1 job.sh
    cluster: *plain
    expect: {nodes: 2, gpus: 2, cores: 2}
  - name: the tasks of one node
    submit: sbatch -N2 -n10 job.sh
    cluster: *plain
    expect: {cores: 10, mem_per_node: 16000M}
  - name: an uneven spread that cannot be ruled out
    submit: sbatch -N2 -n6 --comment memory job.sh
    cluster: *plain
    expect: {reject: add --nodes=2 --ntasks-per-node=3}
  - submit: sbatch --nodes=2 --ntasks-per-node=3 -n6 --comment memory job.sh
    cluster: *plain
    expect: accept
  - name: a job is kept off second sockets that would break a rule
    submit: sbatch -p sockets -N2 --ntasks-per-node=2 --comment cores job.sh
    cluster: *plain
    expect: {cores: 8, distribution: "block:block", warn: false}
  - submit: sbatch -p sockets -N2 --ntasks-per-node=2 job.sh
    cluster: *plain
    expect: {distribution: }
  - submit: sbatch -p sockets -N2 --ntasks-per-node=2 --distribution=cyclic --comment cores job.sh
    cluster: *plain
    expect: {reject: add --distribution=block:block}
  - submit: sbatch -p sockets -N2 --ntasks-per-node=2 --distribution=block:block --comment cores job.sh
    cluster: *plain
    expect: {cores: 8}
  - name: within a range, Slurm may leave one task alone on a socket
    submit: sbatch -p sockets -N1-2 -n8 --comment cores job.sh
    cluster: *plain
    expect: {max_nodes: 1}
  - name: a partition that would break a rule is dropped from the list
    submit: sbatch -p main,wide --gres=gpu:2 --comment gpus job.sh
    cluster: *plain
    expect: {partition: main, warn: the job stays off partition wide}

  - name: two threads on each core
    submit: sbatch -n 1 job.sh
    cluster: &threads
      nodes:
        n[1-4]: {cores: 16, threads_per_core: 2, memory: 32000M}
      partitions:
        main: {nodes: "n[1-4]", default: true}
    expect: {cores: 2}
  - submit: sbatch -n 8 --hint=nomultithread job.sh
    cluster: *threads
    expect: {cores: 16}
  - submit: sbatch -n 8 job.sh
    cluster: *threads
    expect: {cores: 8}
  - name: select/linear
    submit: sbatch job.sh
    cluster:
      select: {unit: node}
      nodes: {n1: {cores: 32, memory: 64G}}
      partitions: {main: {nodes: n1, default: true}}
    expect: {cores: 32}

  - name: several types of GPU
    submit: sbatch --gres=gpu:h200:1,gpu:mig:1 job.sh
    cluster: &mixed
      nodes:
        c[1-2]: {cores: 4, memory: 16G}
        a[1-2]: {cores: 8, memory: 32G, gres: "gpu:a100:2"}
        h1: {cores: 16, memory: 64G, gres: "gpu:h200:2,gpu:mig:4"}
      partitions:
        main: {nodes: "c[1-2],a[1-2],h1", default: true}
        gpu: {nodes: "a[1-2]"}
    expect: {gpus: 2, gpu_types: [h200, mig]}
  - submit: sbatch --gres=gpu:h200:1,gpu:mig:1 --comment no-mig job.sh
    cluster: *mixed
    expect: {reject: no mig for you}
  - submit: sbatch --gpus=h200:1,mig:1 --comment no-mig job.sh
    cluster: *mixed
    expect: {reject: no mig for you}
  - name: a job that names no type stays off the barred one
    submit: sbatch --gres=gpu:1 --comment no-h200 job.sh
    cluster:
      nodes: {a1: {cores: 8, memory: 32G, gres: "gpu:a100:2"}, h1: {cores: 8, memory: 32G, gres: "gpu:h200:2"}}
      partitions: {main: {nodes: "a1,h1", default: true}}
    expect: {exclude: h1, gpu_types: [a100]}
  - name: it must name one if that would keep it from an allowed type on the same node
    submit: sbatch --gres=gpu:1 --comment no-h200 job.sh
    cluster: *mixed
    expect: {reject: "add a type to the GPUs, such as mig"}
  - submit: sbatch --exclusive --gres=gpu:1 --comment no-h200 job.sh
    cluster: *mixed
    expect: {exclude: h1}
  - submit: sbatch -c 12 --gres=gpu:1 --comment no-h200 job.sh
    cluster: *mixed
    expect: {reject: "add a type to the GPUs, such as mig"}
  - name: an exclusive job stays off the nodes that would break a rule
    submit: sbatch --exclusive --comment barred job.sh
    cluster: *mixed
    expect: {cores: 4, exclude: "a[1-2],h1"}
  - name: the user's own exclusions count
    submit: sbatch --exclusive -x c[1-2] job.sh
    cluster: *mixed
    expect: {cores: 8, gpus: 2}
  - name: a rule holds for the partition that a later rule picks
    submit: sbatch --exclusive --comment barred,later job.sh
    cluster: *mixed
    expect: {reject: no GPUs for you}
  - name: --prefer replaces --constraint, so its nodes are judged too
    submit: sbatch -C old --prefer=new --gres=gpu:1 --comment no-h200 job.sh
    cluster: &featured
      nodes:
        a[1-2]: {cores: 8, memory: 32G, gres: "gpu:a100:2", features: [old]}
        h[1-2]: {cores: 4, memory: 32G, gres: "gpu:h200:2", features: [new]}
      partitions:
        main: {nodes: "a[1-2],h[1-2]", default: true}
    expect: {exclude: "h[1-2]", prefer: , warn: the job runs without --prefer=new}
  - name: nodes that hold the job only beside larger ones are judged too
    submit: sbatch -N2 -n12 --gres=gpu:1 --comment no-h200 job.sh
    cluster: *featured
    expect: {exclude: "h[1-2]"}
  - name: a count in a constraint is a number of nodes
    submit: sbatch -C 'old*2' --gres=gpu:2 --comment gpus job.sh
    cluster: *featured
    expect: {reject: the job gets 4}
  - name: a kind of node that fails only beside another is kept, and the other is left out
    submit: sbatch -N2 -n7 --exclusive --comment cores job.sh
    cluster:
      nodes: {s1: {cores: 2, memory: 32G}, m1: {cores: 4, memory: 32G}, l1: {cores: 6, memory: 32G}}
      partitions: {main: {nodes: "s1,m1,l1", default: true}}
    expect: {cores: 8, exclude: m1}
  - name: once a job is bounded, a kind of node is judged beside those that it then needs
    submit: sbatch -n32 --mem-per-cpu=1G --comment few job.sh
    cluster: *mixed
    expect: {nodes: 3, max_nodes: 3}
  - submit: sbatch -N4 --mem=1G --comment few job.sh
    cluster: *mixed
    expect: {reject: three nodes at most}
  - name: a whole node must have the memory for the GPUs of the job's type, and gives it for all
    submit: sbatch --exclusive --gres=gpu:h200:2 --mem-per-gpu=12G job.sh
    cluster: *mixed
    expect: {gpus: 6, mem_per_node: 72G}
  - name: a job that fits the large nodes only if its tasks are dealt out evenly is told so
    submit: sbatch -N2 -n8 --mem-per-cpu=1500M --comment memory job.sh
    cluster: *mixed
    expect: {reject: add --nodes=2 --ntasks-per-node=4}
  - name: on two more nodes than it has GPUs, a job gets all of their GPUs
    submit: sbatch -n20 --gpus=1 --comment gpus job.sh
    cluster: *plain
    expect: {reject: the job gets 6}
  - name: a busy cluster may spread a job that far, so it is kept to a node for each GPU
    submit: sbatch -n8 --gpus=2 --comment gpus job.sh
    cluster: *plain
    expect: {gpus: 2, max_nodes: 2}
  - name: a job that passes on only one mix of nodes is told which
    submit: sbatch -N3 --exclusive --comment cores job.sh
    cluster:
      nodes: {"s[1-2]": {cores: 2, memory: 32G}, "m[1-2]": {cores: 4, memory: 32G}}
      partitions: {main: {nodes: "s[1-2],m[1-2]", default: true}}
    expect: {reject: "add --nodelist=m1,s[1-2]"}
  - name: a rule may single out a count inside a range
    submit: sbatch -N1-4 --comment not-three job.sh
    cluster: *plain
    expect: {max_nodes: 2}
  - submit: sbatch -N1-4 --comment only-three job.sh
    cluster: *plain
    expect: {min_nodes: 3, max_nodes: 3}

  - name: a batch job may be requeued unless it or the cluster says otherwise
    submit: sbatch --comment x job.sh
    cluster: *plain
    expect: {requeue: true}
  - submit: sbatch job.sh
    cluster: {requeue: false, partitions: {main: {default: true}}}
    expect: {requeue: false}
