# An update must not leave a job in a partition whose requirements it fails. The second rule stands
# for a ranking that has changed since the job was queued.
version: 1

partitions:
  small: {nodes: "n[1-2]", default: true}
  large: {nodes: "n[3-4]"}

rules:
  - name: broker
    match:
      require:
        - that: p.name == "large" or job.comment != "big"
          else: it is too small
      rank: if(p.name == "large", 1, 0)

  - name: earlier-ranking
    events: submit
    set: {partition: small}

tests:
  - name: a job stays where it waits while it matches there
    submit: sbatch -t 10 job.sh
    update: scontrol update Comment=other
    expect: {partition: small}
  - name: an update that fails the requirements there is refused
    submit: sbatch -t 10 job.sh
    update: scontrol update Comment=big
    expect: {reject: "partition small: it is too small"}
