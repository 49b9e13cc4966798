version: 1

rules:
  - name: trial
    mode: audit
    when: job.qos != "high"
    warn: not high

tests:
  - name: an audited rule that reads the QOS does not make a list of them an error
    submit: sbatch --qos=a,b -t 10 job.sh
    expect: {warn: not high}
