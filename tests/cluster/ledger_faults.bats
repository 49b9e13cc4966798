# SPDX-License-Identifier: GPL-2.0-or-later
# A short run of tests/ledger/run. docs/dev/testing.md describes the long one.

@test "amid requeues, crashes and outages the ledger equals what ran, and no budget is overdrawn" {
    "$BATS_TEST_DIRNAME/../ledger/run" --jobs $((200 * ${SLURMGATE_ROUNDS:-1}))
}
