// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/members.hpp"
#include "cli/accounting/prune.hpp"

// The settings that `apply` changes for a while: it closes leavers' associations, grants the QOS of
// exceptions, and appoints coordinators. What it did not set itself stays.
namespace slurmgate {

/// The records as they would be without these.
Records without_overrides(Records actual, const Overrides& overrides);

struct OverrideTerms {
    const Site& site;
    const MembersByAccount& membership;
    /// Of the accounts that the policy no longer declares.
    const MembersByAccount& former_membership;
    const Directory& directory;
    const Overrides& earlier;
    /// Null while the queue is unknown.
    const InUse* in_use;
    Instant now;
};

struct OverrideOutcome {
    Overrides overrides;
    /// The grants that stay only because jobs need them, and that the plugin does not end.
    Messages lingering;
};

/// Adds them to `wanted`, with the return of those that have ended. `plain` are the records without
/// any override, once the rest of the policy is applied.
OverrideOutcome add_overrides(const OverrideTerms& terms, const Records& plain, Records& wanted,
                              Diagnostics& diagnostics);

/// What the next run needs to know if this one ends before or after it commits `coming`.
Overrides either_of(const Overrides& earlier, Overrides coming);

}  // namespace slurmgate
