// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/database.hpp"
#include "common/policy/site.hpp"

// All clusters of one slurmdbd share its QOS, and the descriptions and coordinators of its
// accounts.
namespace slurmgate {

/// A change to what other clusters use too.
struct SharedChange {
    Change change;
    Names clusters;
    /// The policy's `owns` names the record, so the change is made.
    bool is_owned = false;
};

/// Finds them among the `changes`, each with just its edits that reach other clusters.
Result<std::vector<SharedChange>> find_shared_changes(const Site& site, const Changes& changes,
                                                      const DatabaseContents& contents,
                                                      Database& database);

/// Warns of a name under `owns` that the policy does not declare.
void check_owned_records(const OwnedRecords& owns, const Records& wanted, Diagnostics& diagnostics);

}  // namespace slurmgate
