# After the filter of the League of Robots clusters in Groningen,
# github.com/rug-cit-hpc/league-of-robots.
# The original also makes missing accounts. Here `accounts: {NAME: {groups: [NAME]}}` and
# `slurmgate apply` would do that, outside the controller.
version: 1
settings: {exempt: [], updates: off}

data:
  lengths: {short: 6h, medium: 1d, long: 7d}
let:
  paths: '[job.chdir, job.output, job.error].filter(path, path != "")'
  length: data.lengths.keys().find(name, job.time <= data.lengths[name])

rules:
  - name: share-nodes
    when: job.exclusive
    set: {oversubscribe: true}

  - name: no-commas
    when: job.constraint.contains(",")
    reject: join the features of --constraint with & or |, not with a comma

  # A job runs for the group that owns its files, on nodes that mount them.
  - name: file-systems
    for: {path: paths}
    let:
      group: path.capture("^/groups/([^/]+)/tmp[0-9]{2}(/|$)")
    first:
      - when: path.under("/home")
        reject: home directories are too small for jobs; move $(path) to /groups/GROUP/tmpNN
      - when: not has(group)
        reject: jobs work in /groups/GROUP/tmpNN, and $(path) is elsewhere
      - set: {account: $(group)}
        add:
          constraint: $(path.split("/")[2])

  - name: time
    when: not has(job.time) or not has(length)
    reject: give a --time of $(data.lengths.long) at most

  - name: qos
    let:
      staging: job.constraint.matches("(^|[^[:word:]-])(ds|prm)[0-9]*($|[^[:word:]-])")
      # Slurm's own `normal` stands for no default.
      own: if(job.qos in ["", "normal"], "regular", job.qos.replace("-(short|medium|long)$", ""))
    set:
      qos: $(if(staging, "ds", own))-$(length)

  - name: partitions
    let:
      open: cluster.partitions.filter(p, p.admits).map(p, p.name)
    first:
      - when: open.size() == 0
        reject: no partition that is open to you takes QOS $(job.qos)
      - set: {partition: $(open)}

tests:
  - submit: sbatch -t 7:00:00 --exclusive -D /groups/a/tmp01 -o /groups/b/tmp02/log job.sh
    cluster: &cluster
      partitions:
        cpu: {default: true, deny_qos: [closed-short]}
        dev: {allow_qos: [dev-short]}
    expect: {account: b, constraint: tmp01&tmp02, qos: regular-medium, partition: cpu,
             oversubscribe: true, exclusive: false}
  - submit: sbatch -t 2-0 -q priority-short -C prm03 -D /groups/a/tmp01 job.sh
    cluster: *cluster
    expect: {qos: ds-long}
  - submit: sbatch -t 5 -q closed -D /groups/a/tmp01 job.sh
    cluster: *cluster
    expect: {reject: takes QOS closed-short}
  - submit: sbatch -t 5 -C x,y -D /groups/a/tmp01 job.sh
    expect: {reject: comma}
  - submit: sbatch -t 5 -D /groups/a/tmp012 job.sh
    expect: {reject: is elsewhere}
  - submit: sbatch -t 8-0 -D /groups/a/tmp01 job.sh
    expect: {reject: give a --time}
  - name: mended, a QOS with a hyphen is found in an allow list
    submit: sbatch -t 10 -D /groups/a/tmp01/run -q dev job.sh
    cluster: *cluster
    expect: {qos: dev-short, partition: [cpu, dev]}
  - name: mended, only a whole feature means staging
    submit: sbatch -t 10 -D /groups/a/tmp01/run -C manythreads job.sh
    cluster: *cluster
    expect: {qos: regular-short, constraint: manythreads&tmp01}
  - name: mended, dot-dot does not lead home
    submit: sbatch -t 10 -D /groups/a/tmp01/../../../home/ana job.sh
    expect: {reject: home directories}
  - name: mended, a choice of features is bracketed
    submit: sbatch -t 10 -D /groups/a/tmp01/run -C 'a|b' job.sh
    cluster: *cluster
    expect: {constraint: (a|b)&tmp01}
