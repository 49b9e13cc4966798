#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# No result is lost, however a job ends.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run
load benchmark_ends

setup_file() {
    start_sandbox --no-accounting --user ana --conf KillWait=10 --conf MessageTimeout=10 --conf ReturnToService=1
}

@test "after scancel every node's files and metrics are gathered" { gathers_after_scancel; }

@test "the files and metrics of a script that is killed outright are recovered" { recovers_a_killed_job; }

@test "the script and its tasks keep their time to checkpoint" { leaves_time_to_checkpoint; }

@test "a signal during the pre hook reaches the script's trap" { holds_a_signal_for_the_trap; }

@test "so too under srun and salloc, even if the command outlives the job" {
    ana srun -N4 "${KEEP[@]}" sh -c "$TASK" &
    wait_until are_ready 4
    ana scancel --user=ana
    wait $! || true
    assert_all_kept cancelled

    ana salloc -N4 "${KEEP[@]}" sh -c "srun sh -c '$TASK'; until [ -e go ]; do sleep 0.1; done" &
    wait_until are_ready 4
    ana scancel --user=ana
    wait_until queue_is_empty
    touch go
    wait $! || true
    assert_all_kept cancelled
}

@test "an srun whose tasks are killed, as by MPI_Abort, keeps their files" {
    ana srun -N4 "${KEEP[@]}" sh -c "$TASK" &
    wait_until are_ready 4
    ana scancel --signal=KILL "$(jq .job_id r.json).0"
    wait $! || true
    assert_all_kept failed
}

@test "a signal to all of the job's steps does not end the gathering" {
    start -N4 "${KEEP[@]}" --wrap "trap : TERM; touch ready.4; sleep 600; srun sh -c '$TASK'"
    wait_until are_ready 1
    ana scancel --full --signal=TERM "$job"
    wait_until are_ready 5
    wait_until sh -c "[ \$(find . -name 'ready.*' -mmin +0.03 | wc -l) = 5 ]"
    ana scancel "$job"
    finishes CANCELLED
    assert_all_kept cancelled
}

@test "each task of an array keeps its report and files" {
    start --array=1-3 --benchmark-stage-out=res/%A --benchmark-report=r.json \
        --wrap 'echo $SLURM_ARRAY_TASK_ID >$BENCHMARK_NODE_DIR/out/task'
    wait_until queue_is_empty
    assert_equal "$(cat "res/$job"/{1,2,3}/n?/task | xargs)" "1 2 3"
    assert_equal "$(jq .array_task_id r.{1,2,3}.json | xargs)" "1 2 3"
}

@test "a run that has ended well counts, although the job is cancelled afterwards" {
    start "${KEEP[@]}" --benchmark-post='touch ready; sleep 600' --wrap 'touch $BENCHMARK_NODE_DIR/out/file'
    wait_until test -e ready
    ana scancel "$job"
    finishes CANCELLED
    assert_report '[.state, .exit_code]' '["completed",0]'
    [[ -e results/n1/file ]]
}

@test "a restart after a node's failure keeps the first report and files, and names the node" {
    start -N2 --requeue "${KEEP[@]}" --wrap 'srun sh -c "echo ${SLURM_RESTART_COUNT-0} >\$BENCHMARK_NODE_DIR/out/start"
        [ -e ready ] || { touch ready; sleep 600; }'
    wait_until test -e ready
    as root scontrol update NodeName=n2 State=DOWN Reason=fan
    restart_soon
    finishes COMPLETED
    as root scontrol update NodeName=n2 State=RESUME
    sandbox restart n2
    assert_report '[.state, .superseded, .bad_nodes]' '["cancelled",true,[{"node":"n2","reason":"it is down: fan"}]]' \
        r.before-restart-1.json
    assert_report '[.state, .restart_count]' '["completed",1]'
    assert_equal "$(cat results/{n1.before-restart-1,n?}/start | xargs)" "0 1 1"
    ana slurmgate report . --baseline r.json
    clear_nodes
}

@test "stage-in reaches the other nodes when one slurmd is stopped, and names it" {
    ana sh -c 'echo payload >data'
    sandbox stop n3
    start -N4 --benchmark-stage-in=data "${KEEP[@]}" \
        --wrap 'srun -N3 -x n3 sh -c "cp \$BENCHMARK_NODE_DIR/data \$BENCHMARK_NODE_DIR/out"'
    wait_until assert_report .state '"completed"'
    sandbox start n3
    assert_equal "$(cat results/n[124]/data | xargs)" "payload payload payload"
    assert_contains "$(<log)" "warning: stage-in: n3: its slurmd did not start a step"
}
