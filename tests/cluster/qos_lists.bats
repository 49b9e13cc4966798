#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `--qos=a,b`, with which Slurm 24.11 and later may start a job under either.
# shellcheck disable=SC2016 # the policy and the jobs expand their own variables

load harness

setup_file() {
    cat >"$BATS_FILE_TMPDIR/policy.yaml" <<'END'
version: 1
default_qos: low
qos:
  urgent: {priority: 1000}
  high: {priority: 100, max_time: 2h, max_jobs_per_user: 1}
  low: {priority: 10, max_time: 48h}
  paid: {priority: 50, bank: {core_hours: 10}}
  niced: {priority: 1}
  pooled: {priority: 500}
partitions:
  batch: {nodes: n1, default: true, qos: [urgent, high, low, paid, niced]}
  pool: {nodes: n2, qos: [pooled]}
accounts:
  physics: {users: [ana]}
rules:
  - name: urgent-is-closed
    when: job.qos == "urgent"
    reject: QOS urgent is for emergencies
  - name: low-is-small
    when: job.qos == "low" and job.mem > 1G
    reject: 1G at most under QOS low
  - name: low-is-shorter-for-tests
    when: job.qos == "low" and job.job_name == "test" and job.time > 3h
    reject: a test gets 3 hours
  - name: niced
    when: job.qos == "niced"
    set: {nice: 50}
  - name: either
    when: job.job_name == "either"
    set: {qos: "high,low"}
END
    start_sandbox -f "$BATS_FILE_TMPDIR/policy.yaml"
}

# assert_queued QOS ARGUMENT...: Slurm holds the job with these QOS, as explain said it would.
assert_queued() {
    local explained
    explained=$(as ana slurmgate explain --json -- sbatch "${@:2}" --wrap true)
    assert_equal "$(jq -r .job.qos <<<"$explained")" "$1"
    run -0 --separate-stderr submit ana --hold "${@:2}" --wrap true
    JOB=$output
    assert_field "$JOB" QOS "$1"
}

@test "an older Slurm takes one QOS, and the user is told so" {
    ! slurm_since 24.11 || skip "this Slurm takes a list"
    run -1 as ana sbatch -t 5 -q high,low --wrap true
    assert_contains "$output" "one QOS per job"
}

@test "a job keeps its list, and starts under the second QOS while the first is full" {
    needs_slurm 24.11
    assert_queued high,low -t 5 -q HIGH,low,high
    first=$(submit ana -t 5 -q high,low --wrap 'sleep 600')
    wait_for_state "$first" RUNNING
    assert_field "$first" QOS high
    as ana scontrol release "$JOB"
    wait_for_state "$JOB" COMPLETED
    assert_field "$JOB" QOS low
}

# shellcheck disable=SC2154 # `run` sets stderr
@test "a QOS that a rule or a limit refuses is dropped, and with the last one the job" {
    needs_slurm 24.11
    assert_queued low -t 5 -q urgent,low
    assert_contains "$stderr" "QOS urgent cannot run this job: QOS urgent is for emergencies"
    assert_queued low -t 3:00:00 -q high,low
    assert_contains "$stderr" "QOS high allows 2h at most"
    assert_queued high,low -t 5 -q high,nosuch,low
    assert_queued low -t 3:00:00 -J either
    run -1 as ana sbatch -t 3:00:00 --mem=2G -q high,low --wrap true
    assert_contains "$output" "QOS high allows 2h at most"
    assert_contains "$output" "1G at most under QOS low"
}

@test "a QOS cannot escape the edits that the policy makes under it" {
    needs_slurm 24.11
    assert_queued low -t 5 -q low,niced
    assert_field "$JOB" Nice 0
    assert_queued niced -t 5 -q niced,low
    assert_field "$JOB" Nice 50
}

@test "each QOS keeps the partitions that allow it" {
    needs_slurm 24.11
    assert_queued pooled,low -t 5 -q pooled,low -p batch,pool
    assert_field "$JOB" Partition batch,pool
    blocker=$(submit ana -t 5 -q pooled -p pool --exclusive --wrap 'sleep 600')
    wait_for_state "$blocker" RUNNING
    as ana scontrol release "$JOB"
    wait_for_state "$JOB" COMPLETED
    assert_equal "$(job_field "$JOB" QOS) $(job_field "$JOB" NodeList)" "low n1"
}

@test "a queued job holds the bank of each QOS on its list" {
    needs_slurm 24.11
    assert_queued low,paid -t 6:00:00 -q low,paid
    run -1 as ana sbatch --hold -t 6:00:00 -q paid --wrap true
    assert_contains "$output" "has 4 core-hours free"
    assert_queued low -t 6:00:00 -q paid,low
}

@test "an update is judged under every QOS of the list" {
    needs_slurm 24.11
    assert_queued high,low -t 5 -q high,low
    as ana scontrol update job="$JOB" Comment=later
    assert_field "$JOB" QOS high,low
    as ana scontrol update job="$JOB" QOS=urgent,high,low,paid MinMemoryNode=2048
    assert_field "$JOB" QOS high,paid
    as ana scontrol update job="$JOB" QOS=urgent,low MinMemoryNode=100
    assert_field "$JOB" QOS low
}

@test "an update cannot rest on cutting a list down to one QOS, which Slurm may pass over" {
    needs_slurm 24.11
    assert_queued high,low -t 5 -q high,low --mem=100
    run ! as ana scontrol update job="$JOB" MinMemoryNode=2048
    assert_contains "$output" "submit the job anew with --qos=high"
    run ! as ana scontrol update job="$JOB" QOS=high MinMemoryNode=2048
    assert_field "$JOB" MinMemoryNode 100M
    as ana scontrol update job="$JOB" QOS=low
    assert_field "$JOB" QOS low
}

@test "a new QOS does not bring a longer time limit than was judged" {
    job=$(submit ana --hold -J test -q high -t 1:00:00 --wrap true)
    as ana scontrol update job="$job" QOS=low
    assert_equal "$(job_field "$job" QOS) $(job_field "$job" TimeLimit)" "low 01:00:00"
    # Here the limit is that of the first QOS.
    job=$(submit ana --hold -J test -q high --wrap true)
    as ana scontrol update job="$job" QOS=low
    assert_equal "$(job_field "$job" QOS) $(job_field "$job" TimeLimit)" "low 02:00:00"
}

@test "each task of an array keeps its own time limit when the array gets a new QOS" {
    job=$(submit ana --hold -q high -t 1:00:00 -a 1-4 --wrap true)
    as ana scontrol update job="${job}_[3-4]" TimeLimit=10
    as ana scontrol update job="$job" QOS=low
    assert_equal "$(as ana squeue --noheader --array --jobs "$job" --format %K=%l | sort | xargs)" \
        "1=1:00:00 2=1:00:00 3=10:00 4=10:00"
}
