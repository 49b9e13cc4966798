# A centre that prices jobs as LUMI does, and grants them by the quarter as CSCS does. The prices and
# the life cycle are from those centres' user guides; the accounts and amounts are made up.
version: 1
settings: {timezone: Europe/Zurich}

currencies:
  cpu_units:
    - when: run.partition == "standard"
      cost: run.nodes * 128 * run.hours
    - when: run.partition == "small"
      cost: max(run.cores, ceil(run.memory / 2G)) * run.hours
  gpu_units:
    - when: run.partition == "small-g"
      cost: 0.5 * max(ceil(run.cores / 8), ceil(run.memory / 64G), run.gpus) * run.hours

default_qos: normal
qos:
  normal: {priority: 100}
  low: {priority: 1}

partitions:
  small: {nodes: "n[1-2]", default: true, default_time: 1h, max_time: 3d}
  standard: {nodes: "n[3-4]", default_time: 1h, max_time: 2d, slurm: {OverSubscribe: EXCLUSIVE}}
  small-g: {nodes: g1, default_time: 1h, max_time: 3d}

accounts:
  # Each quarter has a twelfth of the three years' award, and what is left of it lapses.
  climate:
    users: [ana]
    coordinators: [ana]
    budget:
      awards:
        - {cpu_units: 1200000, gpu_units: 12000, from: 2026-01-01, until: 2029-01-01, every: quarter}
  # This project may go on at low priority, up to 130% of a quarter.
  lattice:
    users: [bo, cy]
    budget:
      awards:
        - {cpu_units: 120000, gpu_units: 0, from: 2026-01-01, until: 2029-01-01, every: quarter}
      overdraft: {up_to: 30%, qos: low}
      users: {cy: 10%}

tests:
  - name: a small job pays for its memory, if that is more than its cores
    user: ana
    now: &february 2027-02-01 12:00
    submit: sbatch -N1 -n4 --mem=32G -t 24:00:00 job.sh
    expect: {cost: {cpu_units: 384, gpu_units: 0}}
  - name: a standard job pays for whole nodes
    user: ana
    now: *february
    submit: sbatch -p standard -N2 -t 12:00:00 job.sh
    expect: {cost: {cpu_units: 3072}}
  - name: two GPU dies are one GPU
    user: ana
    now: *february
    submit: sbatch -p small-g -N1 --gpus=2 --mem=64G -t 24:00:00 job.sh
    expect: {cost: {gpu_units: 24}}
  - name: a spent quarter refuses the job
    user: ana
    now: *february
    cluster: {budgets: {climate: {cpu_units: {used: 99990}}}}
    submit: sbatch -N1 -n4 --mem=4G -t 24:00:00 job.sh
    expect: {reject: [10 cpu_units free, it gets more at 2027-04-01]}
  - name: with an overdraft it runs at low priority
    user: bo
    now: *february
    cluster: {budgets: {lattice: {cpu_units: {used: 12000}}}}
    submit: sbatch -N1 -n4 --mem=4G -t 24:00:00 job.sh
    expect: {qos: low, warn: the job runs in QOS low}
  - name: the next quarter starts afresh
    user: bo
    now: 2027-04-01
    cluster: {budgets: {lattice: {cpu_units: {earlier: {"2027-03-31": 13000}}}}}
    submit: sbatch -N1 -n4 --mem=4G -t 24:00:00 job.sh
    expect: {qos: normal, warn: false}
