# The prices that LUMI, NERSC, KU Leuven and NREL publish, with the examples from their user guides.
# cluster/prices.bats has a real controller quote the same jobs.
version: 1

data:
  nersc_factors: {regular: 1, shared: 1, preempt: 0.5}

currencies:
  lumi_cpu:
    - {when: run.partition == "standard", cost: run.nodes * 128 * run.hours}
    - when: run.partition == "small"
      cost: max(run.cores, ceil(run.memory / 2G)) * run.hours
  lumi_gpu:
    when: run.partition == "small-g"
    cost: 0.5 * max(ceil(run.cores / 8), ceil(run.memory / 64G), run.gpus) * run.hours
  nersc_cpu:
    when: run.partition == "cpu"
    cost: run.nodes * run.hours * data.nersc_factors[run.qos]
  nersc_gpu:
    - {when: run.partition == "gpu-shared", cost: run.node_share * run.hours}
    - {when: run.partition != "gpu", cost: 0}
    - when: run.qos == "preempt"
      cost: 0.25 * run.nodes * max(run.hours, 2)
    - {when: run.nodes >= 128, cost: 0.5 * run.nodes * run.hours}
    - cost: run.nodes * run.hours
  credits: floor(2.546296296 * run.cores) * run.hours * 60
  au: if(run.partition == "kestrel-gpu", 100, 10) * run.node_share * run.hours
  tokens: (4 * run.gres.count_of("gpu:a100") + 9 * run.gres.count_of("gpu:h200")) * run.hours

default_qos: regular
qos: {regular: {}, shared: {}, preempt: {}}

accounts:
  lumi: {users: [lumi], budget: {lumi_cpu: 1000000, lumi_gpu: 1000}}
  nersc: {users: [nersc], budget: {nersc_cpu: 1000, nersc_gpu: 1000}}
  leuven: {users: [leuven], budget: {credits: 1000000}}
  nrel: {users: [nrel], budget: {au: 1000}}
  types: {users: [types], budget: {tokens: 1000}}

tests:
  - name: LUMI standard
    user: lumi
    cluster: &centres
      select: {unit: core, memory: true}
      nodes:
        "l[1-16]": {cores: 128, memory: 229376M}
        g1: {cores: 64, memory: 491520M, gres: "gpu:8"}
        "p[1-128]": {cores: 64, memory: 229376M, gres: "gpu:4"}
        "w[1-2]": {cores: 72, memory: 229376M}
        k1: {cores: 104, memory: 246064M}
        h1: {cores: 128, memory: 360000M, gres: "gpu:4"}
        a1: {cores: 8, memory: 8000M, gres: "gpu:a100:2"}
        b1: {cores: 8, memory: 8000M, gres: "gpu:h200:2"}
      partitions:
        standard: {nodes: "l[1-16]", whole_nodes: true, default_mem_per_cpu: 100M}
        small: {nodes: "l[1-2]", default_mem_per_cpu: 100M}
        small-g: {nodes: g1, default_mem_per_cpu: 100M}
        cpu: {nodes: "l[1-3]", whole_nodes: true, default_mem_per_cpu: 100M}
        gpu: {nodes: "p[1-128]", whole_nodes: true, default_mem_per_cpu: 100M}
        gpu-shared: {nodes: p1, default_mem_per_cpu: 100M}
        wice: {nodes: "w[1-2]", default_mem_per_cpu: 100M}
        kestrel: {nodes: k1, default_mem_per_cpu: 100M}
        kestrel-gpu: {nodes: h1, default_mem_per_cpu: 100M}
        mixed: {nodes: "a1,b1", default_mem_per_cpu: 100M}
    submit: sbatch -p standard -N16 -t 12:00:00 job.sh
    expect: {cost: {lumi_cpu: 24576}}
  - name: LUMI small, by cores
    user: lumi
    cluster: *centres
    submit: sbatch -p small -N1 -n4 --mem=4G -t 24:00:00 job.sh
    expect: {cost: {lumi_cpu: 96}}
  - name: LUMI small, by memory
    user: lumi
    cluster: *centres
    submit: sbatch -p small -N1 -n4 --mem=32G -t 24:00:00 job.sh
    expect: {cost: {lumi_cpu: 384}}
  - name: LUMI small-g, by dies
    user: lumi
    cluster: *centres
    submit: sbatch -p small-g -N1 --gpus=2 -t 24:00:00 job.sh
    expect: {cost: {lumi_gpu: 24}}
  - name: LUMI small-g, by memory
    user: lumi
    cluster: *centres
    submit: sbatch -p small-g -N1 --gpus=1 --mem=128G -t 24:00:00 job.sh
    expect: {cost: {lumi_gpu: 24}}
  - name: NERSC preempt on CPUs
    user: nersc
    cluster: *centres
    submit: sbatch -p cpu -q preempt -N3 -t 4:00:00 job.sh
    expect: {cost: {nersc_cpu: 6}}
  - name: NERSC regular on GPUs
    user: nersc
    cluster: *centres
    submit: sbatch -p gpu -N3 -t 35 job.sh
    expect: {cost: {nersc_gpu: 1.75}}
  - name: NERSC shared
    user: nersc
    cluster: *centres
    submit: sbatch -p gpu-shared -q shared -N1 --gpus=2 -t 10:00:00 job.sh
    expect: {cost: {nersc_gpu: 5}}
  - name: NERSC below the discount
    user: nersc
    cluster: *centres
    submit: sbatch -p gpu -N127 -t 60 job.sh
    expect: {cost: {nersc_gpu: 127}}
  - name: NERSC with the discount
    user: nersc
    cluster: *centres
    submit: sbatch -p gpu -N128 -t 60 job.sh
    expect: {cost: {nersc_gpu: 64}}
  - name: a range is dearest just below the discount
    user: nersc
    cluster: *centres
    submit: sbatch -p gpu -N100-128 -t 60 job.sh
    expect: {cost: {nersc_gpu: 127}}
  - name: NERSC preempt on GPUs pays for two hours
    user: nersc
    cluster: *centres
    submit: sbatch -p gpu -q preempt -N4 -t 30 job.sh
    expect: {cost: {nersc_gpu: 2}}
  - name: KU Leuven
    user: leuven
    cluster: *centres
    submit: sbatch -p wice -N2 --ntasks-per-node=72 -t 150 job.sh
    expect: {cost: {credits: 54900}}
  - name: Kestrel on CPUs
    user: nrel
    cluster: *centres
    submit: sbatch -p kestrel -N1 -n26 --mem=123032M -t 60 job.sh
    expect: {cost: {au: 5}}
  - name: Kestrel on GPUs
    user: nrel
    cluster: *centres
    submit: sbatch -p kestrel-gpu -N1 -n32 --mem=270000M --gpus=2 -t 60 job.sh
    expect: {cost: {au: 75}}
  - name: a list of partitions costs what the dearest does
    user: lumi
    cluster: *centres
    submit: sbatch -p small,standard -N1 -t 60 job.sh
    expect: {cost: {lumi_cpu: 128}}
  - name: an array pays for each task
    user: lumi
    cluster: *centres
    submit: sbatch -p small -N1 -n4 -a 1-5 -t 60 job.sh
    expect: {cost: {lumi_cpu: 20}}
  - name: a job that names no GPU type may get the dearest
    user: types
    cluster: *centres
    submit: sbatch -p mixed -N1 --gres=gpu:1 -t 60 job.sh
    expect: {cost: {tokens: 9}}
  - name: one that names a type pays for that
    user: types
    cluster: *centres
    submit: sbatch -p mixed -N1 --gres=gpu:a100:2 -t 60 job.sh
    expect: {cost: {tokens: 8}}
