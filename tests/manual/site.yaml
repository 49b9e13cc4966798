# The site on which tests/cluster/manual.bats runs the manual's examples.
version: 1
default_qos: normal
qos:
  normal: {priority: 10}
partitions:
  batch: {nodes: ALL, default: true, default_time: 10m}
accounts:
  g200: {users: [ana]}
  physics: {users: [bo], budget: {core_hours: 100}}
