// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/component_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <vector>

#include "common/job/geometry.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

struct ComponentNeed {
    const Job* job = nullptr;
    std::set<const NodeGroup*> groups;
    Count available = 0;
    Count nodes = 0;

    /// Whether all the nodes that `other` could get are among this one's.
    bool covers(const ComponentNeed& other) const {
        const auto is_as_open = [&](NodeList Job::*list) {
            return (job->*list).text().empty() || job->*list == other.job->*list;
        };
        return is_as_open(&Job::exclude) && is_as_open(&Job::nodelist) &&
               std::ranges::includes(groups, other.groups);
    }
};

ComponentNeed component_need(const Job& job, const PartitionFacts& partition, Facts& facts) {
    ComponentNeed need{&job};
    const auto placements = placements_in(job, partition, facts);
    if (!placements->is_possible()) return need;
    need.nodes = std::numeric_limits<Count>::max();
    for (const auto& usable : placements->usable()) {
        need.groups.insert(usable.use.group());
        need.available += usable.count;
        need.nodes = std::min(need.nodes, usable.least_nodes);
    }
    return need;
}

bool needs_all_listed(const Job& job) {
    return nodes_taken_of_list(job) == job.nodelist.names().size();
}

}  // namespace

std::string component_nodes_obstacle(const Job& job, const PartitionFacts& partition,
                                     Facts& facts) {
    if (!job.het_index || facts.other_components.empty() || partition.nodes.empty()) return {};
    std::vector needs{component_need(job, partition, facts)};
    for (const Job& other : facts.other_components) {
        if (count_common(job.nodelist.names(), other.nodelist.names()) > 0 &&
            needs_all_listed(job) && needs_all_listed(other))
            return "components cannot share a node, and two of them name the same";
        if (possible_partitions(other, facts) == std::vector{&partition})
            needs.push_back(component_need(other, partition, facts));
    }
    for (const auto& widest : needs) {
        Count needed = 0;
        for (const auto& need : needs) needed += widest.covers(need) ? need.nodes : 0;
        if (needed > widest.available) {
            return fmt::format(
                "components cannot share a node, so they need {}, and it has {} that would do",
                counted(needed, "node"), widest.available);
        }
    }
    return {};
}

}  // namespace slurmgate
