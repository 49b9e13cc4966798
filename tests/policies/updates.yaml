# An update must not reach a state that a submission could not. The rules under `legacy` apply to
# updates of jobs with that comment alone, which stands for jobs queued before the rules were.
version: 1

rules:
  - name: route
    first:
      - when: job.time <= 1h
        set: {partition: short}
      - set: {partition: long}

  - name: named-licence
    events: [submit]
    when: job.job_name == "licensed"
    add: {licenses: site}

  - name: must-give-time
    when: not has(asked.time)
    reject: give a time

  - name: legacy
    when: has(old) and old.comment == "legacy"
    rules:
      - name: small-only
        when: job.ntasks > 4
        reject: at most 4 tasks
      - name: no-debug
        when: job.job_name == "debug"
        reject: no debugging
      - name: memory
        set: {mem: 1G}

  - name: fixed-account
    events: update
    when: changed.contains("account")
    reject: $(caller) may not move the job from $(old.account) to $(job.account)

tests:
  - name: a pending job is routed again
    submit: sbatch -t 10 job.sh
    update: scontrol update TimeLimit=2:00:00
    expect: {partition: long}
  - name: a routed field cannot be changed by hand
    submit: sbatch -t 10 job.sh
    update: scontrol update Partition=long
    expect: {partition: short, warn: changed your --partition=long to short}
  - name: an array is refused rather than routed
    submit: sbatch -t 10 --array=1-4 job.sh
    update: scontrol update TimeLimit=2:00:00
    expect: {reject: would need Partition=long}
  - name: an array may be updated to a state that needs no routing
    submit: sbatch -t 10 --array=1-4 job.sh
    update: scontrol update TimeLimit=2:00:00 Partition=long
    expect: {partition: long}
  - name: a rule for submissions leaves updates alone
    submit: sbatch -t 10 job.sh
    update: scontrol update JobName=licensed
    expect: {licenses: []}
  - name: the same rule on a submission
    submit: sbatch -t 10 -J licensed job.sh
    expect: {licenses: site}
  - name: a refusal that the old job gets too is waived
    submit: sbatch -t 10 -n 8 --comment=legacy job.sh
    update: scontrol update JobName=other
    expect: {job_name: other}
  - name: but not if its rule reads what changed
    submit: sbatch -t 10 -n 8 --comment=legacy job.sh
    update: scontrol update NumTasks=6
    expect: {reject: at most 4 tasks}
  - name: a waived refusal does not hide the next
    submit: sbatch -t 10 -n 8 --comment=legacy job.sh
    update: scontrol update JobName=debug
    expect: {reject: no debugging}
  - name: an edit that the old job would get too is not made
    submit: sbatch -t 10 --mem=8G --comment=legacy job.sh
    update: scontrol update TimeLimit=2:00:00
    expect: {mem: 8G, partition: long}
  - name: unless the update sets that field
    submit: sbatch -t 10 --mem=8G --comment=legacy job.sh
    update: scontrol update MinMemoryNode=16384
    expect: {mem: 1G}
  - name: or another spelling of it
    submit: sbatch -t 10 --mem=8G --comment=legacy job.sh
    update: scontrol update MinMemoryCPU=16384
    expect: {mem: 1G, mem_per_cpu: null}
  - name: a rule for updates always counts
    user: ana
    submit: sbatch -t 10 -A one job.sh
    update: scontrol update Account=TWO
    expect: {reject: ana may not move the job from one to two}
  - name: restating a value changes nothing
    submit: sbatch -t 10 -A one job.sh
    update: scontrol update Account=ONE
    expect: accept
  - name: hold passes
    submit: sbatch -t 10 -n 8 --comment=legacy job.sh
    update: scontrol hold 1
    expect: accept
