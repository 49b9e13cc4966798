#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs with hooks that reach their time limit, which Slurm checks only twice a minute.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run

setup_file() {
    start_sandbox --no-accounting --user ana
}

@test "at the time limit the post hook runs and the report is true" {
    options=(-t 10 --benchmark-report=%j.json --benchmark-post='sleep 1; echo $BENCHMARK_STATE >>trace')
    work='touch ready.$SLURM_JOB_ID; sleep 600'
    start "${options[@]}" --wrap "$work"
    ana srun "${options[@]}" sh -c "$work" &
    srun=$!
    ana salloc --kill-command=TERM "${options[@]}" sh -c "$work" &
    salloc=$!
    for id in 1 2 3; do
        wait_until test -e "ready.$id"
        as root scontrol update job "$id" EndTime=now+2
    done
    WAIT_TIMEOUT=120 wait_until queue_is_empty
    wait "$srun" "$salloc" || true
    assert_equal "$(xargs <trace)" "timeout timeout timeout"
    for id in 1 2 3; do
        assert_field "$id" JobState TIMEOUT
        assert_report '[.state, .exit_code, .steps[0].outcome]' '["timeout",143,"ok"]' "$id.json"
    done
}
