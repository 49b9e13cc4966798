#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --benchmark-retries, when a node fails in mid-run.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run
load benchmark_slot

setup_file() { start_sandbox_with_solver --no-accounting --conf ReturnToService=1; }

RETRY=(-N4 --ntasks-per-node=1 --benchmark-spares=2 --benchmark-retries=1 --benchmark-report=r.json)

solvers_run() { [[ $(as root pgrep -c '^solver') == 4 ]]; }

survives_a_down_node() {
    start "${RETRY[@]}" --wrap "$(solver "$1") \$((BENCHMARK_ATTEMPT > 1 ? 2 : 6000))"
    wait_until solvers_run
    as root scontrol update NodeName=n3 State=DOWN Reason=fan
    finishes COMPLETED
    revive n3
    assert_said "the sum is 6 on 4 ranks"
    assert_attempts "node_failed n[1-4], completed n[1-2,4-5]"
    assert_bad_nodes n3
    assert_contains "$(jq -r '.bad_nodes[0].reason' r.json)" fan
    assert_report .state '"completed"'
    # Before 25.11, slurmctld's way of killing a step on its healthy nodes can drain one of them.
    # From 23.11, Slurm allows no other way for the steps of mpirun and mpiexec.
    if [[ $1 != srun ]] && slurm_since 23.11; then return; fi
    run -0 grep "Killing JobId=$job StepId" "$SANDBOX_LOG_DIR/slurmctld.log"
    refute_contains "$output" "due to failed node"
}

@test "the script runs again on a spare when a node goes down under srun" { survives_a_down_node srun; }

@test "so too under mpirun" { survives_a_down_node mpirun; }

@test "so too under mpiexec" { survives_a_down_node mpiexec; }

@test "the program's own error is not retried, and one spare is kept for each retry" {
    batch FAILED "${RETRY[@]}" --wrap 'squeue -h -j $SLURM_JOB_ID -o "holds %N"; srun hostname >>hosts; srun sh -c "exit 3"'
    assert_said "holds n[1-5]"
    assert_equal "$(sort hosts | xargs)" "n1 n2 n3 n4"
    assert_attempts "failed n[1-4]"
    assert_report .exit_code 3
}

@test "a job that the script submits inherits neither the attempt nor --no-kill" {
    install -m 755 /dev/stdin show <<<$'#!/bin/sh\necho "${BENCHMARK_ATTEMPT-none} ${SLURM_NO_KILL-none}"'
    start -N1 --benchmark-retries=1 --wrap './show >outer; sbatch -N1 --output=inner show'
    finishes COMPLETED
    assert_equal "$(<outer), $(<inner)" "1 set, none none"
}

@test "a job whose first node is dead is requeued" {
    sandbox stop n1
    start "${RETRY[@]}" --requeue --wrap "$(solver srun) 1"
    as root scontrol update NodeName=n1 State=DOWN Reason=dead
    wait_for_field "$job" JobState PENDING
    sandbox start n1
    as root scontrol update NodeName=n1 State=RESUME
    as root scontrol update job "$job" StartTime=now+3
    finishes COMPLETED
    assert_said "the sum is 6 on 4 ranks"
}

@test "a job whose first node goes down in mid-run does not keep the others" {
    start "${RETRY[@]}" --no-requeue --wrap "$(solver srun) 6000"
    wait_until solvers_run
    as root scontrol update NodeName=n1 State=DOWN Reason=fan
    wait_until queue_is_empty
    revive n1
    assert_matches "$(job_field "$job" JobState)" '^(NODE_FAIL|CANCELLED|FAILED)$'
}
