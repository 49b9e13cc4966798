#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# On a loaded machine, the check and the watchdog raise no false alarm.
# shellcheck disable=SC2154 # see benchmark_run.bash

load ../cluster/harness
load ../cluster/benchmark_run
load ../cluster/benchmark_slot

setup_file() { start_sandbox_with_solver --no-accounting; }

@test "in 50 healthy runs, no node is called bad and none is called hung" {
    local launchers=(srun mpirun mpiexec) number
    # One for each core. They end with the sandbox.
    for ((number = 0; number < $(nproc); number++)); do
        as root setsid --fork sh -c 'while :; do :; done' >/dev/null 2>&1
    done
    # Four run at once. Each prints only into its buffer, for twice the watchdog's time.
    for number in {1..50}; do
        start -N4 --ntasks-per-node=1 --benchmark-check --benchmark-watchdog=3 --benchmark-report=reports/%j.json \
            --wrap "$(solver "${launchers[number % 3]}") 60"
    done
    WAIT_TIMEOUT=900 wait_until queue_is_empty
    assert_equal "$(jq -sc 'map([.state, .bad_nodes, .attempts[].state]) | group_by(.) | map([length] + .[0])' reports/*)" \
        '[[50,"completed",[],"completed"]]' || fail "$(grep -v '^round' log)"
}
