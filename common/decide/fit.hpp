// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "common/decide/caps.hpp"
#include "common/job/fields.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/refusal.hpp"

namespace slurmgate {

/// Why the job may not or could never run in a partition; nullopt if it fits. The message goes
/// after the partition's name: "it allows 2h at most, and the job needs 3h".
std::optional<Refusal> find_obstacle(const Policy& policy, const Job& job,
                                     const PartitionFacts& partition, Facts& facts,
                                     WhichCaps caps = WhichCaps::all);

/// The part of that which goes by the partition's state and its allow and deny lists.
std::optional<Refusal> access_obstacle(const Job& job, const PartitionFacts& partition,
                                       Facts& facts);
/// For a job under this account and QOS, of which "" is unknown.
std::optional<Refusal> access_obstacle(const std::string& account, const std::string& qos,
                                       const PartitionFacts& partition, Facts& facts);

/// What one call of `find_obstacle` costs of a decision's steps.
std::size_t steps_to_fit(const Job& job);

const FieldSet& fields_that_decide_fit();

}  // namespace slurmgate
