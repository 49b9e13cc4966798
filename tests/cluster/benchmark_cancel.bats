#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs with hooks that are cancelled or requeued, and hooks that hang.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    # A step that outlives its SIGKILL would drain its node within the test.
    start_sandbox --no-accounting --user ana --conf UnkillableStepTimeout=10
}

HOOKS=(--benchmark-report=r.json --benchmark-post='echo $BENCHMARK_STATE >>trace')
HANG='trap "" TERM; touch ready; sleep 600'

cancel_when_ready() {
    wait_until test -e ready
    ana scancel --user=ana
    wait_until queue_is_empty
}

@test "after scancel the post hook runs and the report is true" {
    start "${HOOKS[@]}" --wrap 'echo m=1 >>$BENCHMARK_METRICS; touch ready; sleep 600'
    cancel_when_ready
    assert_report '[.state, .exit_code, .metrics.m]' '["cancelled",143,1]'
    assert_equal "$(<trace)" cancelled
    assert_steps post:ok
}

@test "so too for srun and salloc" {
    for command in srun "salloc --kill-command=TERM"; do
        # shellcheck disable=SC2086 # two words
        ana $command "${HOOKS[@]}" sh -c 'touch ready; sleep 600' &
        cancel_when_ready
        wait $! || true
        assert_report '[.state, .exit_code]' '["cancelled",143]'
        assert_equal "$(<trace)" cancelled
        rm ready trace r.json
    done
}

@test "so too if salloc falls behind its command" {
    ana_on_busy_node salloc --kill-command=TERM "${HOOKS[@]}" sh -c 'touch ready; sleep 20' &
    cancel_when_ready
    wait $! || true
    assert_report '[.state, .exit_code]' '["cancelled",143]'
}

@test "so too if the script ignores SIGTERM" {
    start "${HOOKS[@]}" --wrap "$HANG"
    cancel_when_ready
    assert_report '[.state, .exit_code]' '["cancelled",137]'
    assert_equal "$(<trace)" cancelled
}

@test "scancel during the pre hook keeps the script from starting" {
    start "${HOOKS[@]}" --benchmark-pre="$HANG" --wrap 'touch ran'
    cancel_when_ready
    [[ ! -e ran ]]
    assert_report .state '"cancelled"'
    assert_steps "pre:failed post:ok"
}

@test "a post hook that hangs after scancel ends with the job" {
    start --benchmark-report=r.json --benchmark-post='sleep 600' --wrap 'touch ready; sleep 600'
    cancel_when_ready
    assert_report '[.state, .exit_code]' '["cancelled",143]'
    assert_steps post:timeout
}

@test "the stage timeout ends hooks that hang" {
    batch FAILED --benchmark-report=r.json --benchmark-stage-timeout=1 --benchmark-pre="$HANG" \
        --benchmark-post='sleep 600' --wrap 'touch ran'
    [[ ! -e ran ]]
    assert_steps "pre:timeout post:timeout"
}

@test "a restart runs the hooks again" {
    start "${HOOKS[@]}" --requeue --benchmark-pre='echo pre >>trace' \
        --wrap '[ -e ready ] || { touch ready; sleep 600; }'
    wait_until test -e ready
    ana scontrol requeue "$job"
    restart_soon
    finishes COMPLETED
    assert_equal "$(xargs <trace)" "pre cancelled pre completed"
    assert_report '[.state, .restart_count]' '["completed",1]'
}
