// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>
#include <string>

#include "cli/accounting/database.hpp"
#include "cli/accounting/members.hpp"

namespace slurmgate {

/// What a removal must not take away.
struct InUse {
    /// The QOS and the user association of each queued or running job.
    std::set<RecordId> by_jobs;
    /// Each such association with each QOS of its jobs.
    std::set<std::pair<RecordId, std::string>> qos_of_jobs;
    /// The QOS that partitions name.
    Names by_partitions;
};

/// The removals of what the policy does not declare, in the sections that it has. Adds to `wanted`
/// the clearing of undeclared settings, and warns of each record that has to stay.
Changes prune(const Site& site, const MembersByAccount& membership,
              const DatabaseContents& contents, const InUse& in_use, Records& wanted,
              Diagnostics& diagnostics);

/// Why these removals look like an accident, or "".
std::string why_too_many(const Changes& removals, const Records& actual);

}  // namespace slurmgate
