#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The demo checks each of its own steps.

load harness

@test "the demo runs to its end" {
    SLURMGATE_BUILD=$SLURMGATE_BUILD run -0 timeout -s KILL 600 "$BATS_TEST_DIRNAME/../../demo" 3>&-
    assert_contains "$output" "pi is 3.14160098692312"
    assert_contains "$output" "The cluster is gone"
}
