# Banks, budgets and the accounts of a separate fairshare.
version: 1
default_qos: normal

qos:
  normal: {}
  quick: {max_time: 1h, separate_fairshare: quick}
  double: {usage_factor: 2}
  free: {usage_factor: 0}
  grant: {bank: {core_hours: 50}}

partitions:
  main: {nodes: "n[1-4]", default: true}

accounts:
  dept:
    budget:
      deposits:
        - {date: 2025-01-01, core_hours: 120, note: first year}
        - {date: 2025-02-01, core_hours: -20}
        - {date: 2026-01-01, core_hours: 100}
  lab: {parent: dept, users: [ana], qos: [normal, double, free]}
  vision: {users: [vi], qos: [normal], budget: {gpu_hours: 10}}
  new: {users: [nu], qos: [normal, free], budget: {}}
  owner:
    users: [olga]
    allocation: {nodes: "n[5-12]", qos: [normal], bank: {core_hours: 100}}

tests:
  - name: a parent's budget covers exactly its deposits so far
    user: ana
    now: &june 2025-06-01
    submit: sbatch -n 10 -t 10:00:00 job.sh
    expect: accept
  - name: and not a minute more
    user: ana
    now: *june
    submit: sbatch -n 10 -t 10:01:00 job.sh
    expect: {reject: [account dept has 100 core-hours free, needs 100.17 core-hours, deposit]}
  - name: a deposit counts from its date
    user: ana
    now: 2026-01-01
    submit: sbatch -n 20 -t 10:00:00 job.sh
    expect: accept
  - name: used, running and queued hours are not free
    user: ana
    now: *june
    cluster: &busy
      budgets:
        dept: {core_hours: {used: 40, running: 30, queued: 20}}
    submit: sbatch -t 11:00:00 job.sh
    expect: {reject: "10 core-hours free (100 deposited, 40 used, 50 committed"}
  - name: every array task counts
    user: ana
    now: *june
    submit: sbatch -a 1-11%1 -t 10:00:00 job.sh
    expect: {reject: 110 core-hours for its 11 tasks}
  - name: so does the usage factor
    user: ana
    now: *june
    submit: sbatch --qos=double -t 51:00:00 job.sh
    expect: {reject: needs 102 core-hours}
  - name: a job with no time limit cannot be covered
    user: ana
    submit: sbatch job.sh
    expect: {reject: no time limit}
  - name: a range of nodes ends where the budget does
    user: ana
    now: *june
    submit: sbatch -N1-4 -t 40:00:00 job.sh
    expect: {max_nodes: 2}
  - name: an update pays only for the difference
    user: ana
    now: *june
    cluster: *busy
    submit: sbatch -t 10:00:00 job.sh
    update: scontrol update TimeLimit=20:00:00
    expect: accept
  - name: but it does pay that
    user: ana
    now: *june
    cluster: *busy
    submit: sbatch -t 10:00:00 job.sh
    update: scontrol update TimeLimit=21:00:00
    expect: {reject: needs another 11 core-hours}
  - name: ten GPU-hours cover two GPUs for five hours
    user: vi
    submit: sbatch --gres=gpu:2 -t 5:00:00 job.sh
    expect: accept
  - name: but no longer
    user: vi
    submit: sbatch --gres=gpu:2 -t 5:01:00 job.sh
    expect: {reject: 10 GPU-hours free}
  - name: an account that was never funded cannot submit
    user: nu
    submit: sbatch -t 10 job.sh
    expect: {reject: has 0 core-hours free}
  - name: except what costs nothing
    user: nu
    submit: sbatch --qos=free -t 10 job.sh
    expect: accept
  - name: a QOS's bank is hard
    user: olga
    submit: sbatch --qos=grant -t 51:00:00 job.sh
    expect: {reject: the bank of QOS grant}
  - name: an allocation whose hours are only held by other jobs stays on the list
    user: olga
    cluster: &held
      banks:
        bank_owner: {core_hours: {running: 95}}
    submit: sbatch -p own_owner,main -t 10:00:00 job.sh
    expect: {partition: [own_owner, main]}
  - name: but it refuses a job that has nowhere else to go, with both reasons
    user: olga
    cluster: *held
    submit: sbatch -p own_owner,main -N 6 -t 1:00:00 job.sh
    expect: {reject: [partition main cannot run this job, the bank of partition own_owner has 5]}
  - name: a quick job moves to the account's twin
    user: olga
    submit: sbatch --qos=quick -t 10 job.sh
    expect: {account: owner_quick, warn: false}
  - name: naming the twin is no way into its fairshare
    user: olga
    submit: sbatch -A owner_quick -t 10 job.sh
    expect: {account: owner, warn: changed your --account}
  - name: a twin is no way round the budget
    user: {name: nu, accounts: [new_quick]}
    submit: sbatch -A new_quick -t 10 job.sh
    expect: {reject: the budget of account new}
  - name: a job stays in the account that its reservation is for
    user: olga
    submit: sbatch --qos=quick --reservation=lab -t 10 job.sh
    cluster:
      reservations:
        lab: {start: 2025-01-01, end: 2025-01-02, accounts: [owner]}
    expect: {account: owner}
  - name: twins are not offered as accounts
    user: olga
    submit: sbatch -A lab -t 10 job.sh
    expect: {reject: "your accounts: owner"}
