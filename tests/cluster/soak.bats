# SPDX-License-Identifier: GPL-2.0-or-later
# A short run of tests/soak, which boots its own cluster.
load harness

@test "no job gets past the policy while it is rewritten, slurmdbd restarts and Slurm is reconfigured" {
    run -0 timeout -s KILL 600 "$BATS_TEST_DIRNAME/../soak" --quick --requests 10000 --build "$SLURMGATE_BUILD" 3>&-
    assert_matches "$output" 'submit accepted: [0-9]+, submit refused: [0-9]+,.* update accepted: [0-9]+, update refused'
}
