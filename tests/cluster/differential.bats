# SPDX-License-Identifier: GPL-2.0-or-later
# A short run of tests/differential/run. docs/dev/testing.md describes the long one.

@test "on eleven kinds of cluster, no random request runs past a rule, is wrongly refused or waits for ever" {
    "$BATS_TEST_DIRNAME/../differential/run" --requests $((20 * ${SLURMGATE_ROUNDS:-1}))
}
