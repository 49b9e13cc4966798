# Matchmaking after the Int.Eu.Grid resource broker: `require` is its Requirements, `rank` its Rank,
# and `slurmgate explain` its job-list-match. Each partition stands for a site, and node features
# for the software that is installed there. See docs/reference/matchmaking.md.
version: 1

partitions:
  lisbon: {nodes: "n[1-2]", default: true, priority_tier: 3, max_time: 24h}
  santander: {nodes: "n[3-5]", priority_tier: 1, max_time: 72h}
  krakow: {nodes: n6, priority_tier: 2, max_time: 72h}
  test_karlsruhe: {nodes: n7, max_time: 1h}

data:
  free_storage: {lisbon: 200G, santander: 4T, krakow: 50G}
  datasets:
    fusion: {size: 1T, kept_at: [krakow]}
    ocean: {size: 30T, kept_at: [lisbon, krakow]}

let: # users say what they need as in --comment="data=fusion avoid=lisbon"
  dataset: job.comment.capture("data=([^ ]+)")
  avoided: job.comment.capture("avoid=([^ ]+)").split(",")

rules:
  - name: default-time
    default: {time: 1h}
  - name: known-dataset
    when: has(dataset) and dataset not in data.datasets
    reject: there is no data set $(dataset); there are $(data.datasets.keys())
  - name: broker
    when: not has(job.partitions)
    match:
      require:
        - that: not p.name.matches("^test_")
          else: it takes only jobs that name it
        - that: p.name not in avoided
          else: you asked to avoid it
        - that: >-
            not has(dataset) or p.name in data.datasets[dataset].kept_at
            or coalesce(data.free_storage[p.name], 0) >= data.datasets[dataset].size
          else: it neither keeps $(dataset) nor has room for a copy
      rank: # the most free cores where the job could start now, else the fewest waiting jobs
        - if(p.idle_cores >= job.cores, p.idle_cores, 0)
        - -p.waiting_jobs

tests:
  - name: the most free cores win
    submit: sbatch job.sh
    cluster: &grid
      nodes:
        n[1-5]: {cores: 4, memory: 8G, features: [openmpi]}
        n[6-7]: {cores: 4, memory: 8G, features: [openmpi, pacx]}
    expect: {partition: santander}
  - name: where all are full, the fewest waiting jobs
    submit: sbatch job.sh
    cluster:
      partitions:
        lisbon: {idle_cores: 0, waiting_jobs: 7}
        santander: {idle_cores: 0, waiting_jobs: 12}
        krakow: {idle_cores: 0, waiting_jobs: 3}
    expect: {partition: krakow}
  - name: a software tag
    submit: sbatch --constraint=pacx job.sh
    cluster: *grid
    expect: {partition: krakow}
  - name: a large data set stays where it is kept
    submit: sbatch --comment=data=ocean job.sh
    cluster: *grid
    expect: {partition: lisbon}
  - name: with no match, each site's reason is given
    submit: sbatch -N2 --comment="data=fusion avoid=santander" job.sh
    cluster: *grid
    expect:
      reject: ["lisbon: it neither keeps fusion", "santander: you asked to avoid it", "krakow: the job needs 2 nodes"]
  - name: an unknown data set
    submit: sbatch --comment=data=nosuch job.sh
    expect: {reject: "there are fusion, ocean"}
  - name: naming a partition skips the matchmaking
    submit: sbatch -p test_karlsruhe job.sh
    expect: {partition: test_karlsruhe}
  - name: but no limit
    submit: sbatch -p test_karlsruhe -t 2:00:00 job.sh
    expect: {reject: allows 1h at most}
