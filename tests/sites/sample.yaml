# Cases for etc/examples/niflheim.yaml that keep the runner tested. They were written, not recorded.
cluster:
  partitions:
    xeon24: {default: true, max_time: "2:00:00"}
    h200: {}
users:
  kim: {groups: [staff]}
cases:
  - {user: kim, command: "sbatch job.sh", verdict: reject}
  - {user: kim, command: "sbatch -p h200 -N1 -n2 --gpus=2 job.sh", verdict: accept}
  - {user: kim, command: "sbatch -p xeon24 -n3 job.sh", verdict: accept, changes: {nodes: 1}, warns: true}
  - {user: kim, command: "salloc -p xeon24 -N1 -n1 -t 180", verdict: accept, changes: {time: "2:00:00"}, warns: true}
  - {user: kim, job: "sbatch -H -p xeon24 -N1 -n2 job.sh", command: "scontrol update JobId=JOBID JobName=MAINT", verdict: reject}
  - {user: kim, job: "sbatch -H -p xeon24 -N1 -n2 job.sh", command: "scontrol update JobId=JOBID JobName=mine", verdict: accept}
oracle_bugs:
  - {command: sbatch -p h200 -N1 -n1 --gpus=1 job.sh, observed: reject}
