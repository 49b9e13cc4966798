# A starter policy. It has rules only, so it needs no accounting database and leaves your
# partitions as they are. Edit it, run `slurmgate test -f FILE`, then `slurmgate install FILE`.
version: 1

rules:
  - name: default-time
    when: not has(job.time)
    set:
      time: $(max(min(job.time, 2h), job.time_min))
    warn: no --time was given, so this job may run for $(job.time)

  - name: no-unlimited-time
    when: job.time == unlimited
    reject: give the job a time limit, such as --time=12:00:00

tests:
  - name: a job with no time limit gets two hours
    submit: sbatch job.sh
    expect: {time: 2h, warn: may run for 2h}
  - name: or less, where its partition says so
    submit: sbatch -p debug job.sh
    cluster:
      partitions:
        debug: {max_time: 30m}
    expect: {time: 30m}
  - name: or more, where the job needs that much
    submit: sbatch --time-min=4:00:00 job.sh
    expect: {time: 4h}
  - name: an unlimited job is refused
    submit: sbatch -t 0 job.sh
    expect: {reject: time limit}
