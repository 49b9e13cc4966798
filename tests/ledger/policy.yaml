# Each run costs one ticket. Account tight runs out of them, and its user goes on trying.
version: 1
currencies:
  tickets: 1
  core_seconds: run.cores * run.hours * 3600
default_qos: normal
qos:
  normal: {priority: 1}
  urgent: {priority: 100, preempt: [normal]}
partitions:
  main: {nodes: "n[1-4]", default: true}
accounts:
  east: {budget: &plenty {core_seconds: 100000000}}
  west: {budget: *plenty}
  lab: {parent: east, users: [ana], budget: *plenty}
  rush: {users: [cy], budget: *plenty}
  tight: {users: [bo], budget: {tickets: 20}}
