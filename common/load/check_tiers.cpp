// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "common/base/hostlist.hpp"
#include "common/load/cross_check.hpp"

namespace slurmgate {
namespace {

// Every pair of tier groups is compared, so both their number and their nodes are bounded.
constexpr std::size_t max_tier_groups = 32;
constexpr std::size_t max_nodes_expanded = 4 * max_hostlist_size;

/// Partitions of one tier that allow the same QOS, as most allocations do.
struct TierGroup {
    Count tier = 1;
    /// Empty allows all.
    std::set<std::string> qos;
    std::vector<const Partition*> partitions;
    std::optional<std::map<std::string, const Partition*>> by_node;

    bool allows(const Qos& which) const { return qos.empty() || qos.contains(which.name); }
};

std::vector<TierGroup> tier_groups_of(const Site& site) {
    std::vector<TierGroup> groups;
    std::map<std::pair<Count, std::set<std::string>>, std::size_t> positions;
    for (const auto* partition : site.all_partitions()) {
        const std::pair key(partition->priority_tier.value_or(1),
                            std::set(partition->qos.begin(), partition->qos.end()));
        const auto [entry, is_new] = positions.try_emplace(key, groups.size());
        if (is_new) groups.push_back({key.first, key.second});
        groups[entry->second].partitions.push_back(partition);
    }
    groups.resize(std::min(groups.size(), max_tier_groups));
    return groups;
}

const auto& nodes_of(TierGroup& group, std::size_t& expanded) {
    if (group.by_node) return *group.by_node;
    auto& nodes = group.by_node.emplace();
    for (const auto* partition : group.partitions) {
        if (expanded > max_nodes_expanded) break;
        for (auto& name : distinct_hosts(partition->nodes).value_or(Names())) {
            nodes.try_emplace(std::move(name), partition);
            ++expanded;
        }
    }
    return nodes;
}

/// One partition from each group, such that the two share a node; else nulls.
std::pair<const Partition*, const Partition*> partitions_sharing_a_node(TierGroup& upper,
                                                                        TierGroup& under,
                                                                        std::size_t& expanded) {
    const auto& above = nodes_of(upper, expanded);
    const auto& below = nodes_of(under, expanded);
    if (above.contains("ALL")) return {above.at("ALL"), under.partitions.front()};
    if (below.contains("ALL")) return {upper.partitions.front(), below.at("ALL")};
    for (const auto& [node, partition] : above) {
        if (const auto found = below.find(node); found != below.end())
            return {partition, found->second};
    }
    return {};
}

Count priority_of(const Qos* qos) { return qos->priority.value_or(0); }

}  // namespace

void check_tiers(const Site& site, Diagnostics& diagnostics) {
    auto groups = tier_groups_of(site);
    std::size_t expanded = 0;
    for (auto& upper : groups) {
        for (auto& under : groups) {
            if (upper.tier <= under.tier) continue;
            const Qos* favoured = nullptr;
            const Qos* overtaken = nullptr;
            for (const auto& qos : site.qos) {
                if (upper.allows(qos)) {
                    if (favoured == nullptr || priority_of(&qos) < priority_of(favoured))
                        favoured = &qos;
                } else if (under.allows(qos) &&
                           (overtaken == nullptr || priority_of(&qos) > priority_of(overtaken))) {
                    overtaken = &qos;
                }
            }
            if (favoured == nullptr || overtaken == nullptr ||
                priority_of(overtaken) <= priority_of(favoured))
                continue;
            const auto [first, second] = partitions_sharing_a_node(upper, under, expanded);
            if (first == nullptr) continue;
            diagnostics.warning(
                second->place,
                fmt::format("the tiers undo the QOS priorities: on the nodes that they share, '{}' "
                            "jobs in {} (tier {}) start before '{}' jobs in {} (tier {})",
                            favoured->name, first->name, upper.tier, overtaken->name, second->name,
                            under.tier),
                fmt::format("give {} a 'priority_tier' of {} or more", second->name, upper.tier));
        }
    }
}

}  // namespace slurmgate
