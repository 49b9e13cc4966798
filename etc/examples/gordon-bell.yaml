# Whole-machine slots, after CSCS's schedule for its Gordon Bell teams in August 2025.
# See docs/admin/reservations.md.
version: 1
settings: {timezone: Europe/Zurich}

partitions:
  normal: {nodes: "nid[005000-007349]", default: true, default_time: 30m, max_time: 24h}

accounts:
  cwd01: {groups: [cwd01]}
  g183: {groups: [g183]}
  g186: {groups: [g186]}
  g188: {groups: [g188]}
  g199: {groups: [g199]}
  g200: {groups: [g200]}
  g202: {groups: [g202]}

reservations: # nobody has the nine hours from 20 August, 23:00
  - {name: g202, accounts: [g202], start: 2025-08-18 21:00, duration: 2h, nodes: ALL, benchmark: true}
  - {name: g199, accounts: [g199], start: 2025-08-18 23:00, duration: 10h, nodes: ALL, benchmark: true}
  - {name: g186, accounts: [g186], start: 2025-08-19 09:00, duration: 6h, nodes: ALL, benchmark: true}
  - {name: g200, accounts: [g200], start: 2025-08-19 15:00, duration: 3h, nodes: ALL, benchmark: true}
  - {name: g183, accounts: [g183], start: 2025-08-19 18:00, duration: 24h, nodes: ALL, benchmark: true}
  - {name: cwd01, accounts: [cwd01], start: 2025-08-20 18:00, duration: 5h, nodes: ALL, benchmark: true}
  - {name: g188, accounts: [g188], start: 2025-08-21 08:00, duration: 8h, nodes: ALL, benchmark: true}
  - {name: g202, accounts: [g202], start: 2025-08-21 16:00, duration: 1h, nodes: ALL, benchmark: true}

let:
  slot: cluster.reservations.find(r, r.start <= cluster.now and cluster.now < r.end)

rules:
  - name: current-slot
    when: has(slot) and not has(job.reservation)
    first:
      - when: job.account in slot.accounts
        set:
          reservation: $(slot.name)
      - reject: >-
          the machine is reserved for $(slot.accounts) until $(slot.end);
          to queue for your own slot, add --reservation=$(job.account)
  - name: staging
    default: {benchmark: true}

tests:
  - name: a plain job goes into its team's slot, staged
    user: &ana {name: ana, groups: [g202]}
    now: 2025-08-18 21:30
    submit: sbatch -N 2350 job.sh
    expect: {reservation: g202_202508181900, benchmark: true}
  - name: between its slots, the name means the next one
    user: *ana
    now: 2025-08-19 12:00
    submit: sbatch --reservation=g202 -t 1:00:00 job.sh
    expect: {reservation: g202_202508211400}
  - name: and after the last, it is over
    user: *ana
    now: 2025-08-21 17:00
    submit: sbatch --reservation=g202 job.sh
    expect: {reject: is over}
  - name: a job that would outlast the slot is told how much is left
    user: *ana
    now: 2025-08-18 22:15
    submit: sbatch -t 1:00:00 job.sh
    expect: {reject: [45m left, "until 2025-08-18 23:00 CEST", --reservation=g202_202508211400]}
  - name: one with no time limit gets what is left
    user: *ana
    now: 2025-08-18 22:40
    submit: sbatch job.sh
    expect: {time: 20m, warn: 20m left}
  - name: another team's job is refused
    user: &bo {name: bo, groups: [g199]}
    now: 2025-08-18 21:30
    submit: sbatch job.sh
    expect: {reject: reserved for g202}
  - name: also when it names the slot
    user: *bo
    now: 2025-08-18 21:30
    submit: sbatch --reservation=g202 job.sh
    expect: {reject: is for account g202}
  - name: in the gap anyone may run, and may switch staging off
    user: *bo
    now: 2025-08-21 02:00
    submit: sbatch --benchmark=off job.sh
    expect: {reservation: null, benchmark: false}
