format: 1
nodes:
  g1: {cores: 4, memory: 8G, gres: ["gpu:a100:2"], features: [fast]}
  "n[1-2]": {cores: 4, memory: 8G}
partitions:
  batch: {nodes: "n[1-2]", default: true, max_time: unlimited, default_time: 30m, priority_tier: 5, allow_qos: [short, long], idle_cores: 5}
  gpu: {nodes: g1, whole_nodes: true, max_time: unlimited, priority_tier: 1, default_mem_per_cpu: 100M, allow_qos: [short], idle_cores: 4}
  own_physics: {nodes: n1, hidden: true, max_time: unlimited, priority_tier: 5, allow_accounts: [physics], allow_qos: [long], idle_cores: 1}
qos: [normal, short, long, bank_physics]
accounts:
  root: {}
  all_quick: {parent: root}
  physics_quick: {parent: all_quick}
  arts: {parent: root}
  physics: {parent: root}
users:
  ana: {groups: [ana, lab], accounts: [physics, physics_quick], default_account: physics, default_qos: short, running_cores: 3}
  ben: {groups: [ben], accounts: [arts], default_account: arts, default_qos: long, running_cores: 0}
  lab_user: {groups: [lab_user, lab], accounts: [physics, physics_quick], default_account: physics, default_qos: short, running_cores: 0}
  root: {groups: [root], accounts: [root], default_account: root, default_qos: short, running_cores: 0}
banks:
  bank_physics: {core_hours: {deposited: 100, used: 0, running: 0, queued: 0}}
  long: {core_hours: {deposited: 500, used: 0, running: 0, queued: 48}}
budgets:
  arts: {core_hours: {deposited: 50, used: 0, running: 0, queued: 3}}
reservations:
  course: {start: "2036-01-15T07:00:00Z", end: "2036-01-15T11:00:00Z", flags: [SPEC_NODES], accounts: [physics]}
