#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs with hooks that reach their time limit, which Slurm checks only twice a minute.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    start_sandbox --no-accounting --user ana
}

@test "at the time limit every node is gathered, the post hook runs and the report is true" {
    options=(-t 10 -N4 --mem=100M --benchmark-stage-out=%j --benchmark-report=%j.json --benchmark-post='sleep 1; echo $BENCHMARK_STATE >>trace')
    work='touch $BENCHMARK_NODE_DIR/out/file ready.$SLURM_JOB_ID.$SLURM_PROCID; sleep 600'
    start "${options[@]}" --wrap "srun sh -c '$work'"
    ana srun "${options[@]}" sh -c "$work" &
    srun=$!
    ana salloc --kill-command=TERM "${options[@]}" sh -c "srun sh -c '$work'; sleep 600" &
    salloc=$!
    for id in 1 2 3; do
        wait_until ls "ready.$id".{0..3}
        as root scontrol update job "$id" EndTime=now+2
    done
    WAIT_TIMEOUT=120 wait_until queue_is_empty
    wait "$srun" "$salloc" || true
    assert_equal "$(xargs <trace)" "timeout timeout timeout"
    for id in 1 2 3; do
        assert_field "$id" JobState TIMEOUT
        assert_report '[.state, .exit_code, .steps[].outcome]' '["timeout",143,"ok","ok","ok"]' "$id.json"
        ls "$id"/n{1..4}/file
    done
}
