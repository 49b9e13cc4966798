# Each action, chosen by the job's name.
version: 1

data:
  scratch: [/scratch, /work]

let:
  is_big: job.cores > 8

rules:
  - name: defaults
    when: job.job_name == "default"
    default: {time: 1h, mem: 2G, nodes: 1, gpus: 1}

  - name: overwrite
    when: job.job_name == "set"
    set:
      mem-per-cpu: 1G
      Cpus_Per_Task: 2
      nodes: 2-4
      time: $(job.time / 7)
      comment: had $(job.cpus_per_task), costs $$5
      gpus-per-node: 2
      exclusive: false

  - name: append
    when: job.job_name == "add"
    add: {partition: [b, c], licenses: common, gres: "nic:1,gpu:4", constraint: fast}

  - name: clear
    when: job.job_name == "unset"
    unset: [exclusive, mem, nodelist]

  - name: loop
    when: job.job_name == "for"
    rules:
      - for: {path: "[job.chdir, job.output].filter(p, p != '')"}
        let:
          disk: data.scratch.find(d, path.under(d))
        first:
          - when: has(disk)
            add:
              constraint: $(disk.replace("^/", ""))
          - reject: $(path) is on none of $(data.scratch)

  - name: lets-follow-edits
    when: [job.job_name == "let", not is_big]
    set: {ntasks: 16}
    rules:
      - when: is_big
        warn: grew from $(asked.ntasks) to $(job.ntasks)

  - name: stop
    when: job.job_name == "accept"
    accept: true

  - name: after-the-stop
    when: job.job_name == "accept" or job.job_name == "reject"
    reject: account '$(job.account)' and QOS '$(job.qos)' may not

  - name: failing
    when: job.job_name == "error"
    set:
      comment: $(data.scratch[job.ntasks])

tests:
  - name: default fills what is absent
    submit: sbatch -J default job.sh
    expect: {time: 1h, mem: 2G, nodes: 1, max_nodes: 1, gpus: 1, warn: false}
  - name: default yields to any spelling
    submit: sbatch -J default -t 5 --mem-per-cpu=1G --gres=gpu:2 job.sh
    expect: {time: 5m, mem: null, mem-per-cpu: 1G, gpus: 2, gpus_per_job: null}
  - name: set overwrites, clears the other memory spellings and says so
    submit: sbatch -J set -t 60 -c 8 --mem=4G --exclusive --gres=gpu:a100:1,nic job.sh
    expect:
      mem: null
      mem_per_node: 2G
      cpus-per-task: 2
      cores: 4
      nodes: 2
      max_nodes: 4
      time: 9m
      comment: had 8, costs $5
      gres: ["nic:1", "gpu:a100:2"]
      warn: [dropped your --mem=4G, changed your --cpus-per-task=8 to 2, dropped your --exclusive]
  - name: add appends what is absent
    submit: sbatch -J add -p a,b -L matlab:2 --gres=gpu:1 -C 'x|y' job.sh
    expect:
      partition: [a, b, c]
      licenses: ["matlab:2", common]
      gres: ["gpu:1", "nic:1"]
      constraint: (x|y)&fast
      warn: false
  - name: add keeps what is there
    submit: sbatch -J add -L common:3 -C 'fast&x' job.sh
    cluster: {partitions: {main: {default: true}}}
    expect: {partition: [main, b, c], licenses: "common:3", constraint: fast&x}
  - name: a feature that is only one choice is added
    submit: sbatch -J add -C '(fast|y)&z' job.sh
    expect: {constraint: (fast|y)&z&fast}
  - name: unset clears
    submit: sbatch -J unset --exclusive=user --mem=1G job.sh
    expect: {exclusive_to_user: false, mem: null}
  - name: for runs once per item
    submit: sbatch -J for -D /scratch/a -o /work/b/out job.sh
    expect: {constraint: scratch&work}
  - name: paths are normalised before they are tested
    submit: sbatch -J for -D /scratch/../scratchy job.sh
    expect: {reject: "/scratchy is on none of /scratch, /work"}
  - name: the policy's let names follow the edits
    submit: sbatch -J let -n 2 job.sh
    expect: {warn: grew from 2 to 16}
  - name: accept skips the remaining rules
    submit: sbatch -J accept job.sh
    expect: accept
  - name: absent values in a message read as empty
    submit: sbatch -J reject job.sh
    expect: {reject: "account '' and QOS '' may not"}
  - name: root is exempt
    user: root
    submit: sbatch -J reject job.sh
    expect: accept
  - name: the script's lines count, and the command line wins
    submit: sbatch -t 7 job.sh
    script: |
      #SBATCH -J default -t 9
    expect: {time: 7m, mem: 2G}
  - name: a rule that fails refuses the job and is named
    submit: sbatch -J error -n 2 job.sh
    expect: {reject: "rule 'failing' failed: a list of 2 has no item [2]"}
  - name: a choice of licences is expected as it is typed
    submit: sbatch -L 'a|b:2' job.sh
    expect: {licenses: "a|b:2"}
