# After the filter of the Holland Computing Center at the University of Nebraska,
# github.com/unlhcc/slurm-job_submit.
version: 1
settings: {exempt: []}

let:
  common_licenses: job.licenses.count_of("common")

rules:
  - name: one-common-license
    when: common_licenses > 1
    reject: one common licence is enough for a job, and you asked for $(common_licenses)

  - name: gpu-partition
    when: job.partitions.contains("gpu") and job.gpus == 0
    reject: partition gpu is for GPU jobs; ask for at least one, as with --gpus=1

  # Taking the licences away holds these jobs back while /common is down.
  - name: common-file-system
    when: job.chdir.under("/common") and (common_licenses == 0 or job.any_license)
    add: {licenses: common}

  - name: sample-account
    when: job.account == "sample"
    rules:
      - events: update
        when: changed.contains("partitions") and job.partitions != ["sample"]
        reject: jobs of account sample stay in partition sample
      - set: {partition: sample}

  - name: gpu-default
    when: job.gpus > 0
    default: {partition: gpu}

tests:
  - submit: sbatch -L common,matlab:3,common job.sh
    expect: {reject: you asked for 2}
  - submit: sbatch -L 'matlab;common:4' job.sh
    expect: {reject: you asked for 4}
  - submit: sbatch -L commonplace:4,common job.sh
    expect: accept
  - submit: sbatch -p batch,gpu job.sh
    expect: {reject: for GPU jobs}
  - submit: sbatch -D /common/lab -L matlab job.sh
    expect: {licenses: [matlab, common]}
  - user: {name: sam, accounts: [sample], default_account: sample}
    submit: sbatch --gpus=1 job.sh
    expect: {partition: sample}
  - submit: sbatch --gpus=1 job.sh
    expect: {partition: gpu}
  - name: mended, GPUs for the whole job
    submit: sbatch -p gpu --gpus=1 job.sh
    expect: {partition: gpu}
  - name: mended, a directory is more than a prefix
    submit: sbatch --chdir=/commonplace job.sh
    expect: {licenses: }
  - name: mended, an update cannot leave the forced partition
    submit: sbatch --hold -A sample -p sample job.sh
    update: scontrol update JobId=1 Partition=batch
    expect: {reject: stay in partition sample}
  - name: mended, GRES in any release's spelling
    submit: sbatch -p gpu --gres=gpu:1 job.sh
    expect: {partition: gpu, gpus: 1}
