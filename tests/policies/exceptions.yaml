# Whom an exception is for, and what it lifts. tests/cluster/apply_members.bats tries it on Slurm.
version: 1
settings: {timezone: Europe/Zurich}
default_qos: short
qos: {short: {}, long: {}}
accounts:
  physics: {users: [ana, bo], qos: [short]}
  chem: {users: [ana, cy], qos: [short]}
rules:
  - name: route
    first:
      - {name: debug, when: job.time <= 10m, set: {comment: debug}}
      - set: {comment: other}
  - name: limits
    rules:
      - {when: job.time > 24h, reject: too long}
      - {name: wide, when: job.nodes > 2, reject: too wide}
exceptions:
  - {user: ana, account: chem, until: 2091-02-01, reason: a, skip: [limits], qos: long}
  - {group: guests, until: 2091-03-01 12:00, reason: b, skip: [wide, debug]}
  - {user: [bo, cy], until: 2091-01-01, reason: c, qos: long}
  - {user: cy, until: 2091-06-01, reason: d, qos: long}
tests:
  - {user: ana, submit: sbatch -A chem -q long -t 2-0 -N3 job.sh, expect: accept}
  - {user: ana, submit: sbatch -A physics -t 2-0 job.sh, expect: {reject: too long}}
  - {user: ana, submit: sbatch -A physics -q long -t 5 job.sh, expect: {reject: may not use QOS long}}
  - name: the end is in the policy's time zone
    user: ana
    now: 2091-01-31 23:00Z
    submit: sbatch -A chem -t 2-0 job.sh
    expect: {reject: too long}
  - {user: ana, now: 2091-01-31 22:59Z, submit: sbatch -A chem -t 2-0 job.sh, expect: accept}
  - name: a lifted branch gives way to the next
    user: {name: bo, groups: [guests]}
    submit: sbatch -t 5 -N3 job.sh
    expect: {comment: other}
  - {user: {name: bo, groups: [guests]}, submit: sbatch -t 2-0 job.sh, expect: {reject: too long}}
  - {user: bo, submit: sbatch -t 5 job.sh, expect: {comment: debug}}
  - {user: bo, submit: sbatch -t 5 -N3 job.sh, expect: {reject: too wide}}
  - {user: bo, now: 2091-01-02, submit: sbatch -q long -t 5 job.sh, expect: {reject: ended at 2091-01-01}}
  - name: of two exceptions, the later one counts
    user: cy
    now: 2091-01-02
    submit: sbatch -q long -t 5 job.sh
    expect: accept
