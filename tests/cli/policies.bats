# SPDX-License-Identifier: GPL-2.0-or-later
# The engine's behaviour is written down as policies with tests of their own.
bats_require_minimum_version 1.5.0
load ../assertions

root=$BATS_TEST_DIRNAME/../..

@test "the test policies pass, and reach every rule" {
    for policy in "$root"/tests/policies/*.yaml; do
        run -0 slurmgate test -f "$policy"
        refute_contains "$output" "No test reached"
        refute_contains "$output" warning:
    done
}

@test "every policy that ships checks cleanly and passes its tests" {
    for policy in "$root"/etc/slurmgate.yaml "$root"/etc/examples/*.yaml; do
        run -0 slurmgate test -f "$policy"
        assert_matches "$output" '[1-9][0-9]* passed, 0 failed'
        refute_contains "$output" warning:
    done
}
