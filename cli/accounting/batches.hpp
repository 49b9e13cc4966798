// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/accounting/database.hpp"

namespace slurmgate {

/// What goes into one transaction.
struct Batch {
    bool adds_cluster = false;
    Names tres;
    /// Without moves and removals.
    Changes changes;
    /// Accounts that get the same new parent.
    Changes moves;
    Changes removals;
    /// Coordinators whom the database does not know yet.
    Names users;
    /// Each has just that one edit.
    Changes coordinators;
    /// Nothing is left for a later batch.
    bool is_last = false;
};

/// All of the `changes`, unless slurmdbd has to see some committed before it takes the others.
Batch next_batch(const Changes& changes, const DatabaseContents& contents);

/// The changes to accounts, from the top of the new tree down. In that order each parent exists and
/// is in its place, so no move makes a loop.
std::vector<Changes> accounts_by_depth(const Changes& changes, const DatabaseContents& contents);

}  // namespace slurmgate
