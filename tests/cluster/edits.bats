# SPDX-License-Identifier: GPL-2.0-or-later
# A short run of tests/edits/run. docs/dev/testing.md describes the long one.

@test "random edits on a busy cluster kill and strand no job, open no partition, and lose no usage or role" {
    "$BATS_TEST_DIRNAME/../edits/run" --edits $((20 * ${SLURMGATE_ROUNDS:-1}))
}
