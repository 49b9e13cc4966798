// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/members.hpp"
#include "cli/accounting/state.hpp"
#include "common/policy/site.hpp"

namespace slurmgate {

/// Whether the policy declares any record, a generated one included.
bool declares_records(const Site& site);

/// The records that the policy declares, each with every setting that the policy governs on it.
/// `actual` matters for the settings that the policy adds to without owning them. With no
/// `accounts` section, every association gets the `qos_to_grant`.
Records wanted_records(const Site& site, const MembersByAccount& membership, Count cluster_cpus,
                       const Records& actual, const Names& qos_to_grant);

/// A bank's GrpTRESMins once the hours that its counter has lost are taken off.
std::string mended_limit(Count minutes, double lost);

/// The QOS that are new, and that no exception is there to grant.
Names new_open_qos(const Site& site, const Records& actual);

/// Reports what the database could not hold, and who could not submit once `wanted` is applied.
void check_records(const Site& site, const Records& wanted, const Records& actual,
                   Diagnostics& diagnostics);
/// Reports a new account that seems to be an old one with a budget, whose usage would be forgotten.
void check_renames(const Site& site, const Records& wanted, const Records& actual,
                   const History& history, Diagnostics& diagnostics);

}  // namespace slurmgate
