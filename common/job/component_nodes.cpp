// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/component_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <vector>

#include "common/job/size.hpp"

namespace slurmgate {
namespace {

struct ComponentNeed {
    std::set<const NodeGroup*> groups;
    Count nodes = std::numeric_limits<Count>::max();
};

ComponentNeed component_need(const Job& job, const PartitionFacts& partition, Facts& facts) {
    const auto placements = placements_in(job, partition, facts);
    if (!placements->is_possible()) return {.nodes = 0};
    ComponentNeed need;
    for (const auto& usable : placements->usable()) {
        need.groups.insert(usable.use.group());
        need.nodes = std::min(need.nodes, usable.least_nodes);
    }
    return need;
}

}  // namespace

std::string component_nodes_obstacle(const Job& job, const PartitionFacts& partition,
                                     Facts& facts) {
    if (!job.het_index || facts.other_components.empty() || partition.nodes.empty()) return {};
    std::vector needs{component_need(job, partition, facts)};
    for (const Job& other : facts.other_components) {
        if (possible_partitions(other, facts) == std::vector{&partition})
            needs.push_back(component_need(other, partition, facts));
    }
    for (const auto& widest : needs) {
        Count there = 0;
        for (const auto* group : widest.groups) there += group->names.size();
        Count needed = 0;
        for (const auto& need : needs)
            needed += std::ranges::includes(widest.groups, need.groups) ? need.nodes : 0;
        if (needed > there) {
            return fmt::format(
                "components cannot share a node, so they need {}, and it has {} that would do",
                counted(needed, "node"), there);
        }
    }
    return {};
}

}  // namespace slurmgate
