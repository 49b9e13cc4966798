# Ways round a rule that does not foresee them.
version: 1

rules:
  - name: cap
    when: job.cores > 64
    reject: 64 cores at most, not $(job.cores)
  - name: pin
    when: job.comment == "pin"
    add: {constraint: grp1}
  - name: shrink
    when: job.comment == "shrink"
    set: {nodes: 2}
  - name: length
    first:
      - when: job.time <= 72h
        accept: false
      - events: [submit]
        when: job.comment == "old"
        accept: false
      - reject: too long

tests:
  - name: a range of nodes ends where the cap does
    submit: sbatch -t 5 -N1-64 --ntasks-per-node=10 job.sh
    expect: {nodes: 1, max_nodes: 6, warn: "6 nodes at most, since on 7 it would be refused: 64 cores"}
  - name: a range that starts above the cap is refused
    submit: sbatch -t 5 -N7-9 --ntasks-per-node=10 job.sh
    expect: {reject: not 70}
  - name: a range within the cap stays
    submit: sbatch -t 5 -N2-4 job.sh
    expect: {nodes: 2, max_nodes: 4, warn: false}
  - name: an update cannot widen a range past the cap
    submit: sbatch -t 5 -N1 -c 16 job.sh
    update: scontrol update NumNodes=1-9
    expect: {max_nodes: 4}
  - name: a preference does not replace a demanded feature
    submit: sbatch -t 5 --comment=pin --prefer=grp2 job.sh
    expect: {constraint: grp1, prefer: grp2&grp1}
  - name: tasks that follow from the nodes follow an edit of them
    submit: sbatch -t 5 --comment=shrink -N4 --ntasks-per-node=8 job.sh
    expect: {nodes: 2, ntasks: 16, cores: 16}
  - name: a refusal after other branches is not waived when their fields change
    submit: sbatch -t 80:00:00 --comment=old job.sh
    update: scontrol update TimeLimit=UNLIMITED
    expect: {reject: too long}
  - name: but it is for a change that none of them reads
    submit: sbatch -t 80:00:00 --comment=old job.sh
    update: scontrol update Name=other
    expect: accept
  - name: a job with no partition goes to its reservation's
    submit: sbatch -t 5 --reservation=course job.sh
    cluster:
      partitions: {main: {default: true}, lab: {}}
      reservations:
        course: {start: 2025-01-01, end: 2025-01-02, partition: lab}
    expect: {partition: lab}
