# A policy that reads the user's groups and the account's balance. budget.lua is the same in Lua.
version: 1

partitions:
  main: {nodes: "n[1-2]", default: true}

accounts:
  grp1: {groups: [grp1], budget: {core_hours: 100000000}}

rules:
  - name: members-only
    when: not ("grp1" in user.groups)
    reject: this cluster is for members of grp1
  - name: reserve
    when: account.budget.left < 100
    reject: the last 100 core-hours are kept for emergencies
