#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The early ends of a job under proctrack/cgroup, which needs the freezer of cgroup v1 here.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; see benchmark_run.bash

load harness
load benchmark_run
load benchmark_ends

setup_file() {
    [[ -w /sys/fs/cgroup/freezer ]] || skip "this machine has no freezer of cgroup v1"
    start_sandbox --no-accounting --user ana --conf KillWait=10 --conf ProctrackType=proctrack/cgroup
}

@test "after scancel every node's files and metrics are gathered" { gathers_after_scancel; }

@test "the files and metrics of a script that is killed outright are recovered" { recovers_a_killed_job; }

@test "the script and its tasks keep their time to checkpoint" { leaves_time_to_checkpoint; }

@test "a signal during the pre hook reaches the script's trap" { holds_a_signal_for_the_trap; }
