// SPDX-License-Identifier: GPL-2.0-or-later
// Faults that a policy has although each section is right by itself. These checks also run inside
// slurmctld, so their work grows with the size of the policy and no faster.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "common/policy/site.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate {

struct Policy;
struct Rulebook;

/// Checks the QOS, partitions and accounts that rules name, against the sections that declare them.
void check_routes(const Policy& policy, Diagnostics& diagnostics);

void check_reachability(const Rulebook& rulebook, Diagnostics& diagnostics);

/// Slurm orders jobs by their partition's tier before it looks at their priority.
void check_tiers(const Site& site, Diagnostics& diagnostics);

/// Checks that the allocations fit into the cluster. Without `cores`, only percentages are checked.
void check_allocations(const Site& site, std::optional<Count> cores, Diagnostics& diagnostics);

/// Warns of `24:00`, which is 24 minutes.
void check_time_spelling(std::string_view text, const std::function<Place()>& place,
                         Diagnostics& diagnostics);
/// The same for every time limit in a section, which may be null.
void check_time_spellings(const yaml::Node* section, Diagnostics& diagnostics);

}  // namespace slurmgate
