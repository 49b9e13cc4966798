// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/consequences.hpp"

namespace slurmgate {
namespace {

/// By QOS: one with waiting jobs that may preempt it only after the change.
Values new_preemptors(const Queue& queue, const ClusterState& before, const ClusterState& after) {
    const auto victims = [](const ClusterState& state, const std::string& qos) {
        return state.setting("PreemptType").ends_with("qos")
                   ? split(value_in(state.records(), RecordId::of_qos(qos), setting::preempt))
                   : Names();
    };
    std::set<std::string> waiting;
    for (const auto& queued : queue) {
        for (const auto& qos :
             queued.is_pending&& queued.priority > 0 ? split(queued.job.qos) : Names())
            waiting.insert(qos);
    }
    Values preemptors;
    for (const auto& qos : waiting) {
        for (const auto& victim : victims(after, qos)) {
            if (!contains(victims(before, qos), victim)) preemptors[victim] = qos;
        }
    }
    return preemptors;
}

void judge_pending(const QueuedJob& queued, ClusterState& before, ClusterState& after,
                   const Policy& policy, std::optional<Instant> unrouted_before,
                   Consequences& found) {
    const Names& partitions = queued.job.partitions;
    // Slurm removes no partition that a job lists, even beside others.
    const auto gone = std::ranges::find_if(partitions, [&](const auto& name) {
        return before.partition(name) != nullptr && after.partition(name) == nullptr;
    });
    const std::string reason = gone != partitions.end() ? fmt::format("partition {} is gone", *gone)
                                                        : after.obstacle(queued, queued.job);
    if (reason.empty()) return;
    const bool is_to_blame =
        gone != partitions.end() || before.obstacle(queued, queued.job).empty();
    if (!is_to_blame && queued.submitted > unrouted_before) return;
    if (const auto route = after.route_anew(queued, policy)) {
        found.rerouted.push_back({queued, reason, route});
    } else if (is_to_blame) {
        (gone != partitions.end() ? found.killed : found.stranded).push_back({queued, reason});
    }
}

}  // namespace

Consequences harm_to_jobs(const Queue& queue, ClusterState& before, ClusterState& after,
                          const Policy& policy, std::optional<Instant> unrouted_before) {
    Consequences found;
    const Values preemptors = new_preemptors(queue, before, after);
    for (const auto& queued : queue) {
        if (queued.job.partitions.empty()) continue;
        if (queued.is_pending) {
            judge_pending(queued, before, after, policy, unrouted_before, found);
        } else if (const auto threat = after.threat(queued);
                   !threat.empty() && threat != before.threat(queued)) {
            found.killed.push_back({queued, threat});
        } else if (preemptors.contains(queued.job.qos)) {
            found.killed.push_back(
                {queued, fmt::format("the waiting jobs of QOS {} may now preempt QOS {}",
                                     preemptors.at(queued.job.qos), queued.job.qos)});
        }
    }
    return found;
}

AffectedJobs stranded_jobs(const RunningCluster& running) {
    static const Values final_reasons{
        {"BadConstraints", "no nodes meet its constraints"},
        {"DependencyNeverSatisfied", "its dependency can never be met"},
        {"InvalidAccount", "Slurm holds it for an invalid account"},
        {"InvalidQOS", "Slurm holds it for an invalid QOS"},
        {"ReservationDeleted", "its reservation has been deleted"}};
    ClusterState state(running, running.accounting.records, running.partitions, running.settings);
    AffectedJobs found;
    for (const auto& queued : running.queue) {
        std::string reason = queued.is_pending ? state.obstacle(queued, queued.job) : "";
        if (queued.is_pending && reason.empty()) reason = value_of(final_reasons, queued.reason);
        if (!reason.empty()) found.push_back({queued, reason});
    }
    return found;
}

std::string jobs_text(const Names& labels) {
    constexpr std::size_t most_shown = 12;
    return (labels.size() == 1 ? "job " : "jobs ") + first_few(labels, most_shown);
}

std::map<std::string, Names> labels_by_reason(const AffectedJobs& jobs) {
    std::map<std::string, Names> labels;
    for (const auto& [queued, reason, route] : jobs)
        labels[route ? fmt::format("moved to {}, since {}", route->to_text(Route::of(queued.job)),
                                   reason)
                     : reason]
            .push_back(queued.label);
    return labels;
}

}  // namespace slurmgate
