// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>
#include <string>

#include "cli/accounting/database.hpp"
#include "common/policy/site.hpp"

namespace slurmgate {

/// What a removal must not take away.
struct InUse {
    /// The QOS and the user association of each queued or running job.
    std::set<RecordId> by_jobs;
    /// The QOS that partitions name.
    Names by_partitions;
};

/// The QOS and the user association of each unfinished job.
Result<std::set<RecordId>> records_with_jobs();

/// The removals of what the policy does not declare, in the sections that it has. Adds to `wanted`
/// the clearing of undeclared settings, and warns of each record that has to stay.
Changes prune(const Site& site, const DatabaseContents& contents, const InUse& in_use,
              Records& wanted, Diagnostics& diagnostics);

}  // namespace slurmgate
