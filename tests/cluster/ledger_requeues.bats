# SPDX-License-Identifier: GPL-2.0-or-later
# Requeued jobs, where Slurm or settlement leaves a gap. Each run costs one ticket.
load harness
load settling

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
currencies:
  tickets: 1
default_qos: normal
qos: {normal: {}, low: {}}
partitions:
  main: {nodes: "n[1-2]", default: true}
  scavenge: {nodes: n2}
accounts:
  poor: {users: [poor], budget: {tickets: 2}}
  rich: {users: [rich], budget: {tickets: 9}}
  shrunk: {users: [shrunk], budget: {tickets: 9}}
  behind: {users: [behind], budget: {tickets: 2}}
  ruled: {users: [ruled], budget: {tickets: 4, overdraft: {up_to: 9, qos: low}}}
rules:
  - name: mail # a queued job's record does not show it
    when: account.name == "ruled" and not has(job.mail_user)
    reject: say where to send mail
  - name: low-priority
    when: job.qos == "low"
    first:
      - when: job.job_name == "urgent"
        reject: urgent jobs cannot run at low priority
      - when: job.job_name == "long"
        set: {time: 2m}
      - set: {partition: scavenge}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml" --conf MinJobAge=8 --conf AuthInfo=cred_expire=10
    sandbox stop settle
}

setup() {
    settle >/dev/null
}

# Slurm 22.05 has no record of a run that is requeued sooner.
outlast_first_record() {
    local job
    for job; do wait_for_state "$job" RUNNING; done
    sleep 6
}

@test "a job that starts again without cover after an outage is taken back, and a covered one runs on" {
    # The last task has the id of the whole array.
    array=$(submit poor -t 2 -a 1-2 --wrap 'sleep 99')
    uncovered=${array}_2
    covered=$(submit rich -t 2 --wrap 'sleep 99')
    outlast_first_record "${array}_1" "$uncovered" "$covered"
    as root scontrol requeue "$uncovered,$covered"
    wait_for_state "$uncovered" PENDING
    wait_for_state "$covered" PENDING
    sandbox stop slurmctld
    sleep 11
    sandbox start slurmctld
    wait_for_state "$uncovered" RUNNING
    wait_for_state "$covered" RUNNING
    wait_until is_held_for "$uncovered" "the budget of account poor does not cover it"
    assert_field "$uncovered" Restarts 2
    assert_field "${array}_1" Restarts 0
    assert_field "$covered" Restarts 1
    assert_field "$covered" JobState RUNNING
}

@test "the rules judge a job that moves to the overdraft, at submission and in the queue" {
    jobs=()
    for name in plain urgent long; do
        jobs+=("$(submit ruled --mail-user=a@b -t 1 -J "$name" --wrap 'sleep 60')")
    done
    jobs+=("$(submit ruled --mail-user=a@b -t 1 -w n1 --wrap 'sleep 60')")
    outlast_first_record "${jobs[@]}"
    run -1 as ruled sbatch --mail-user=a@b -t 1 -J urgent --wrap true
    assert_contains "$output" "its overdraft is in QOS low, where urgent jobs cannot run at low priority"
    job=$(submit ruled --mail-user=a@b -t 1 --hold --wrap true)
    assert_equal "$(job_field "$job" QOS) $(job_field "$job" Partition)" "low scavenge"

    for job in "${jobs[@]}"; do as ruled scontrol requeue "$job"; done
    wait_until is_held_for "${jobs[1]}" "in QOS low, where urgent jobs cannot run"
    wait_until is_held_for "${jobs[2]}" "the rules would change its time"
    wait_until is_held_for "${jobs[3]}" "partition scavenge cannot run this job"
    assert_equal "$(job_field "${jobs[1]}" QOS) $(job_field "${jobs[2]}" QOS)" "normal normal"
    assert_equal "$(job_field "${jobs[0]}" QOS) $(job_field "${jobs[0]}" Partition)" "low scavenge"
}

@test "each run of a job that has shrunk is charged" {
    job=$(submit shrunk -t 2 -N2 --wrap 'sleep 99')
    outlast_first_record "$job"
    as shrunk scontrol update job="$job" NumNodes=1
    for _ in 1 2; do
        sleep 2
        as shrunk scontrol requeue "$job"
        wait_for_state "$job" PENDING
        settle
        wait_for_state "$job" RUNNING
        settle
    done
    sleep 2
    as shrunk scancel "$job"
    wait_for_state "$job" CANCELLED
    wait_until settle
    has_figure shrunk tickets used 3
}

@test "while settlement is behind, a requeued job cannot spend what a forgotten job has used" {
    mv "$SANDBOX_STATE_DIR"/slurmgate_ledger.{sqlite,away}
    job=$(submit behind -t 5 --wrap 'sleep 299')
    forgotten=$(run_job behind)
    wait_until is_forgotten "$forgotten"
    as behind scontrol requeue "$job"
    wait_for_state "$job" PENDING
    run -1 settle
    assert_contains "$output" "Job $job is held"
    mv "$SANDBOX_STATE_DIR"/slurmgate_ledger.{away,sqlite}
}
