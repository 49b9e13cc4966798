#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The timer runs `apply` all day, so a policy that is in force must cause no work.

load harness
load database

@test "a second apply of every example changes nothing and reconfigures nothing" {
    local policy
    for policy in "$BATS_TEST_DIRNAME"/../../etc/{slurmgate.yaml,examples/*.yaml}; do
        echo "== $policy"
        stop_sandbox
        # The sandbox has no room for the 2,350 nodes of gordon-bell.yaml.
        sed 's/nid\[[0-9-]*\]/n[1-4]/' "$policy" >"$BATS_TEST_TMPDIR/policy.yaml"
        start_sandbox -f "$BATS_TEST_TMPDIR/policy.yaml"
        assert_apply_does_nothing
    done
}

teardown() {
    finish_test
    stop_sandbox
}
