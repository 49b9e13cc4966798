// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/accounting/database.hpp"

namespace slurmgate {

/// What goes into one transaction.
struct Stage {
    bool adds_cluster = false;
    Names tres;
    /// Without moves and removals.
    Changes changes;
    /// Accounts that get the same new parent.
    Changes moves;
    Changes removals;
    /// Nothing is left for a later stage.
    bool is_last = false;
};

/// All of the `changes`, unless slurmdbd has to see some committed before it takes the others.
Stage next_stage(const Changes& changes, const Snapshot& snapshot);

/// The changes to accounts, from the top of the coming tree down. In that order each parent exists
/// and is in its place, so no move makes a loop.
std::vector<Changes> accounts_by_depth(const Changes& changes, const Snapshot& snapshot);

}  // namespace slurmgate
