accounts:
  physics:
    shares: 20
    groups: [lab]
    users: {ana: {shares: 2, max_cores: 8}}
    allocation: {nodes: n1, qos: [long], priority_tier: 5, max_cores: 4, bank: {core_hours: 100}}
  arts: {users: [ben], qos: [long], budget: {core_hours: 50}}
