// SPDX-License-Identifier: GPL-2.0-or-later
// Which running jobs a change exposes to preemption by the jobs that wait.
#include "cli/plan/consequences.hpp"

namespace slurmgate {
namespace {

/// All that preemption asks about a job.
struct Standing {
    std::string qos;
    std::string partition;

    auto operator<=>(const Standing&) const = default;
};

std::vector<Standing> standings_of(const Route& route) {
    std::vector<Standing> all;
    for (const auto& qos : route.qos.empty() ? Names{""} : split(route.qos)) {
        for (const auto& partition : route.partitions) all.push_back({qos, partition});
    }
    return all;
}

bool share_a_node(const PartitionFacts& one, const PartitionFacts& other) {
    return std::ranges::any_of(one.nodes, [&](const NodeGroup& group) {
        return std::ranges::any_of(other.nodes, [&](const NodeGroup& others) {
            return std::ranges::any_of(group.names, [&](const auto& name) {
                return std::ranges::binary_search(others.names, name);
            });
        });
    });
}

/// A suspended job goes on later.
bool ends_jobs(const std::string& own_mode, const ClusterState& state) {
    for (const auto& mode : {own_mode, state.setting("PreemptMode")}) {
        const Names words = split(lower(mode));
        if (contains(words, "requeue") || contains(words, "cancel")) return true;
        if (contains(words, "off") || contains(words, "suspend")) return false;
    }
    return false;
}

/// Why the one may end the other, or "".
std::string preemption(const ClusterState& state, const Standing& waiting, const Standing& victim) {
    const PartitionFacts* from = state.partition(waiting.partition);
    const PartitionFacts* in = state.partition(victim.partition);
    if (from == nullptr || in == nullptr) return {};
    const std::string type = state.setting("PreemptType");
    const auto setting_of = [&](const std::string& qos, const char* key) {
        return value_in(state.records(), RecordId::of_qos(qos), key);
    };
    if (type.ends_with("qos") &&
        contains(split(setting_of(waiting.qos, setting::preempt)), victim.qos) &&
        ends_jobs(setting_of(victim.qos, "PreemptMode"), state) && share_a_node(*from, *in))
        return fmt::format("the waiting jobs of QOS {} may now preempt QOS {}", waiting.qos,
                           victim.qos);
    if (type.ends_with("partition_prio") && from->priority_tier > in->priority_tier &&
        ends_jobs(state.line(victim.partition)->attribute("PreemptMode"), state) &&
        share_a_node(*from, *in))
        return fmt::format("the waiting jobs of partition {} may now preempt partition {}",
                           from->name, in->name);
    return {};
}

}  // namespace

AffectedJobs newly_preemptible(const Queue& queue, const std::vector<const QueuedJob*>& running,
                               const AffectedJobs& rerouted, const ClusterState& before,
                               const ClusterState& after) {
    std::map<std::uint32_t, Route> new_routes;
    for (const auto& one : rerouted) new_routes[one.queued.id] = one.route.value();
    // Those of a waiting job, before and after.
    std::set<std::pair<std::vector<Standing>, std::vector<Standing>>> waiting;
    for (const auto& queued : queue) {
        if (!queued.is_pending || queued.priority == 0) continue;
        const Route old = Route::of(queued.job);
        waiting.emplace(
            standings_of(old),
            standings_of(new_routes.contains(queued.id) ? new_routes.at(queued.id) : old));
    }
    const auto new_threat_to = [&](const Standing& victim) -> std::string {
        const auto threat = [&](const ClusterState& state,
                                const std::vector<Standing>& standings) -> std::string {
            for (const auto& standing : standings) {
                if (auto reason = preemption(state, standing, victim); !reason.empty())
                    return reason;
            }
            return {};
        };
        for (const auto& [old, coming] : waiting) {
            if (auto reason = threat(after, coming); !reason.empty() && threat(before, old).empty())
                return reason;
        }
        return {};
    };
    std::map<Standing, std::string> threats;
    AffectedJobs victims;
    for (const auto* queued : running) {
        const auto [known, is_new] =
            threats.try_emplace({queued->job.qos, queued->job.partitions.at(0)});
        if (is_new) known->second = new_threat_to(known->first);
        if (!known->second.empty()) victims.push_back({*queued, known->second});
    }
    return victims;
}

}  // namespace slurmgate
