# The life cycles of CSCS, Pawsey, NERSC and OLCF, and how awards, deposits and shares work together.
version: 1
settings: {timezone: Europe/Zurich}

currencies:
  su:
    - {when: run.qos == "overrun", cost: 0}
    - {when: run.start >= "2027-07-01", cost: 2 * run.cores * run.hours}
    - {when: run.account == "broken", cost: run.cores / run.gpus}
    - cost: run.cores * run.hours

default_qos: normal
qos:
  normal: {}
  low: {max_time: 2d}
  overrun: {}

accounts:
  cscs:
    users: [cscs]
    budget:
      awards: [{node_hours: 400, from: 2027-01-01, until: 2028-01-01, every: quarter}]
      overdraft: {up_to: 30%, qos: low}
  strict:
    users: [strict]
    budget:
      awards: [{node_hours: 400, from: 2027-01-01, until: 2028-01-01, every: quarter}]
  pawsey:
    users: [pawsey]
    budget:
      awards: [{su: 1000000, from: 2027-01-01, until: 2028-01-01, every: quarter}]
      overdraft: {up_to: unlimited, qos: low}
  nersc:
    users: [nersc, student]
    budget:
      awards: [{su: 1000, from: 2027-01-01, until: 2028-01-01}, {su: 1000, from: 2028-01-01, until: 2029-01-01}]
      overdraft: {up_to: 0%, qos: overrun}
      users: {student: 10%}
  olcf:
    users: [olcf]
    budget:
      awards: [{node_hours: 2000, from: 2027-01-01, until: 2029-01-01, every: year}]
      overdraft: {up_to: unlimited}
  saver:
    users: [saver]
    budget:
      awards: [{su: 400, from: 2027-01-01, until: 2028-01-01, every: quarter, carry_over: 25%}]
      deposits: [{date: 2027-02-03, su: 12, note: refund of job 4711}]
  returned:
    users: [returned]
    budget:
      deposits:
        - {date: 2026-01-01, core_hours: 5}
        - {date: 2027-01-01, core_hours: -5}
        - {date: 2027-01-01, core_hours: 10}
  broken: {users: [broken], budget: {su: 10}}

rules:
  - name: overrun-only-when-spent
    when: job.qos == "overrun" and account.budget.su.left > 0
    reject: QOS overrun is for projects that are spent
  - name: olcf-priority
    when: account.name == "olcf"
    let: {share: account.budget.node_hours.used / account.budget.node_hours.granted}
    first:
      - {when: share > 1.25, set: {nice: 10000}}
      - {when: share > 1, set: {nice: 1000}}
  - name: dear
    when: job.comment == "careful" and job.cost.su > 50
    reject: that would cost $(job.cost.su) su

tests:
  - name: CSCS admits what the quarter covers
    user: cscs
    now: 2027-02-01
    cluster: {budgets: {cscs: {node_hours: {used: 50}}}}
    submit: sbatch -N2 -t 10:00:00 job.sh
    expect: {qos: normal, warn: false}
  - name: and warns when it is nearly spent
    user: cscs
    now: 2027-02-01
    cluster: {budgets: {cscs: {node_hours: {used: 75}}}}
    submit: sbatch -N2 -t 10:00:00 job.sh
    expect: {qos: normal, warn: "after this job, 5 node-hours are free"}
  - name: or about to lapse
    user: cscs
    now: 2027-03-25
    cluster: {budgets: {cscs: {node_hours: {used: 50}}}}
    submit: sbatch -N2 -t 10:00:00 job.sh
    expect: {warn: 30 node-hours that lapse unless they are used by 2027-04-01}
  - name: it demotes a job up to 130%
    user: cscs
    now: 2027-02-01
    cluster: {budgets: {cscs: {node_hours: {used: 100, queued: 10}}}}
    submit: sbatch -N2 -t 10:00:00 job.sh
    expect: {qos: low, warn: the job runs in QOS low}
  - name: and refuses one beyond that
    user: cscs
    now: 2027-02-01
    cluster: {budgets: {cscs: {node_hours: {used: 100, queued: 10}}}}
    submit: sbatch -N2 -t 10:01:00 job.sh
    expect: {reject: beyond its overdraft of 30}
  - name: the limits of the low QOS hold too
    user: cscs
    now: 2027-02-01
    cluster: {budgets: {cscs: {node_hours: {used: 50}}}}
    submit: sbatch -N1 -t 3-0 job.sh
    expect: {reject: "its overdraft is in QOS low, where QOS low allows"}
  - name: a demoted job cannot go back by an update
    user: cscs
    now: 2027-02-01
    cluster: {budgets: {cscs: {node_hours: {used: 110}}}}
    submit: sbatch -N1 -t 60 job.sh
    update: scontrol update QOS=normal
    expect: {reject: it is overdrawn}
  - name: the next quarter owes nothing
    user: cscs
    now: 2027-04-01
    cluster: {budgets: {cscs: {node_hours: {earlier: {2027-03-31: 130}}}}}
    submit: sbatch -N10 -t 10:00:00 job.sh
    expect: {qos: normal}
  - name: and gains nothing
    user: strict
    now: 2027-04-01
    submit: sbatch -N10 -t 10:01:00 job.sh
    expect: {reject: 100 node-hours free}
  - name: a job may run on into the next quarter
    user: strict
    now: 2027-03-31 20:00
    submit: sbatch -N2 -t 10:00:00 job.sh
    expect: accept
  - name: but not past the end of the award
    user: strict
    now: 2027-12-31 20:00
    submit: sbatch -N2 -t 10:00:00 job.sh
    expect: {reject: would use after 2028-01-01 00:00 CET}
  - name: nor be put off until then
    user: strict
    now: 2027-02-01
    submit: sbatch --begin=2028-02-01 -t 60 job.sh
    expect: {reject: would use after 2028-01-01}
  - name: before the award there is nothing
    user: strict
    now: 2026-12-31
    submit: sbatch -t 60 job.sh
    expect: {reject: it gets more at 2027-01-01}
  - name: after it there is no overdraft either
    user: pawsey
    now: 2028-01-01
    submit: sbatch -t 60 job.sh
    expect: {reject: has 0 su free}
  - name: Pawsey gives a quarter of the year
    user: pawsey
    now: 2027-02-01
    submit: sbatch -n 25000 -t 10:00:00 job.sh
    expect: {qos: normal}
  - name: and then low priority without end
    user: pawsey
    now: 2027-02-01
    cluster: {budgets: {pawsey: {su: {used: 900000}}}}
    submit: sbatch -n 25000 -t 10:00:00 job.sh
    expect: {qos: low}
  - name: until the next quarter
    user: pawsey
    now: 2027-04-01
    cluster: {budgets: {pawsey: {su: {earlier: {2027-03-01: 900000}}}}}
    submit: sbatch -n 25000 -t 10:00:00 job.sh
    expect: {qos: normal}
  - name: NERSC moves a spent project to the free QOS
    user: nersc
    now: 2027-02-01
    cluster: {budgets: {nersc: {su: {used: 1003}}}}
    submit: sbatch -t 60 job.sh
    expect: {qos: overrun, cost: {su: 0}}
  - name: which is only for those
    user: nersc
    now: 2027-02-01
    submit: sbatch -q overrun -t 60 job.sh
    expect: {reject: for projects that are spent}
  - name: a member whose share is spent is refused
    user: student
    now: 2027-02-01
    cluster: {budgets: {nersc: {su: {used: 99, users: {student: {used: 99}}}}}}
    submit: sbatch -t 2:00:00 job.sh
    expect: {reject: the share of student in the budget of account nersc has 1 su free}
  - name: the next year starts afresh
    user: nersc
    now: 2028-01-01
    cluster: {budgets: {nersc: {su: {earlier: {2027-03-01: 1003}}}}}
    submit: sbatch -t 60 job.sh
    expect: {qos: normal}
  - name: OLCF leaves a project alone up to its award
    user: olcf
    now: 2027-02-01
    cluster: {budgets: {olcf: {node_hours: {used: 1000}}}}
    submit: sbatch -t 60 job.sh
    expect: {nice: null}
  - name: lowers its priority above that
    user: olcf
    now: 2027-02-01
    cluster: {budgets: {olcf: {node_hours: {used: 1100}}}}
    submit: sbatch -t 60 job.sh
    expect: {nice: 1000, warn: overdrawn by 101}
  - name: and further above 125%
    user: olcf
    now: 2027-02-01
    cluster: {budgets: {olcf: {node_hours: {used: 1300}}}}
    submit: sbatch -t 60 job.sh
    expect: {nice: 10000}
  - name: until the next year
    user: olcf
    now: 2028-01-02
    cluster: {budgets: {olcf: {node_hours: {earlier: {2027-12-01: 1300}}}}}
    submit: sbatch -t 60 job.sh
    expect: {nice: null}
  - name: a quarter of a part is carried over, and the refund stays
    user: saver
    now: 2027-04-01
    cluster: {budgets: {saver: {su: {earlier: {2027-03-01: 40}}}}}
    submit: sbatch -n 1000 -t 60 job.sh
    expect: {reject: has 137 su free}
  - name: the award is spent before the refund
    user: saver
    now: 2027-04-01
    cluster: {budgets: {saver: {su: {earlier: {2027-03-01: 105}}}}}
    submit: sbatch -n 1000 -t 60 job.sh
    expect: {reject: has 107 su free}
  - name: a refund pays off what was owed
    user: saver
    now: 2027-04-01
    cluster: {budgets: {saver: {su: {earlier: {2027-01-20: 110}}}}}
    submit: sbatch -n 1000 -t 60 job.sh
    expect: {reject: has 102 su free}
  - name: taking back an old grant does not charge its usage again
    user: returned
    now: 2027-02-01
    cluster: {budgets: {returned: {core_hours: {earlier: {2026-06-01: 0.55}}}}}
    submit: sbatch -t 11:00:00 job.sh
    expect: {reject: has 10 core-hours free}
  - name: a price can change from a date
    user: pawsey
    now: 2027-07-01
    submit: sbatch -n 3 -t 60 job.sh
    expect: {cost: {su: 6, core_hours: 3}}
  - name: rules read the quote
    user: pawsey
    now: 2027-02-01
    submit: sbatch -n 3 -a 1-20 -t 60 --comment careful job.sh
    expect: {reject: that would cost 60 su}
  - name: a price that fails refuses the job, and says where
    user: broken
    now: 2027-02-01
    submit: sbatch -t 60 job.sh
    expect: {reject: [the price of su at, division by zero]}
