# A site whose caps make `why` and `limits` count the jobs in the queue.
version: 1
default_qos: normal
qos:
  normal: {max_time: 24h, max_cores_per_user: 4, max_submitted_per_user: 20000}
  wide: {max_time: 2h, max_nodes_per_user: 2, max_submitted_per_user: 100}
partitions:
  batch: {nodes: "n[1-3]", default: true, default_time: 1h, max_jobs_per_user: 50}
accounts:
  science: {max_cores_per_account: 16, max_submitted_per_account: 20000}
  physics: {parent: science, users: [ana, bo]}
