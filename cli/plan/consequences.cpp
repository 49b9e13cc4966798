// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/consequences.hpp"

#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

/// One of the job's partitions that is gone, or "".
std::string lost_partition(const QueuedJob& queued, const ClusterState& after) {
    const Names& names = queued.job.partitions;
    const auto gone = std::ranges::find_if(
        names, [&](const auto& name) { return after.partition(name) == nullptr; });
    return gone != names.end() ? *gone : "";
}

/// Returns whether the job can start as it is.
bool judge_pending(const QueuedJob& queued, ClusterState& before, ClusterState& after,
                   const Policy& policy, bool owes_routes, Consequences& found) {
    // Slurm removes no partition that a job lists, even beside others.
    const std::string gone = lost_partition(queued, after);
    const std::string reason = gone.empty() ? after.obstacle(queued, queued.job)
                                            : fmt::format("partition {} is gone", gone);
    if (reason.empty()) return true;
    const bool is_to_blame = !gone.empty() || before.obstacle(queued, queued.job).empty();
    if (!is_to_blame && !owes_routes) return false;
    if (const auto route = after.route_anew(queued, policy)) {
        found.rerouted.push_back({queued, reason, route});
    } else if (is_to_blame) {
        (gone.empty() ? found.stranded : found.killed).push_back({queued, reason});
    }
    return false;
}

/// Hands out what is left of each fund to the jobs, one after the other.
class FundCover {
  public:
    FundCover(const ClusterState& before, ClusterState& after) : before_(before), after_(after) {}

    /// Why the funds do not cover the job, or "". Only a fund that has shrunk is to blame, unless
    /// the job is new to it.
    std::string take(const QueuedJob& queued, const Job& job, bool is_rerouted) {
        const auto tasks = static_cast<double>(array_size(job));
        std::string reason;
        for (const auto& partition : job.partitions) {
            const auto draws = after_.draws(queued, job, partition);
            const auto lacking = std::ranges::find_if(draws, [&](const Draw& draw) {
                const auto old = before_.counter_of(draw.payer, draw.tres);
                return (is_rerouted || !old || old->limit > draw.counter.limit) &&
                       taken_[{draw.payer, draw.tres}] + draw.minutes * tasks > draw.counter.left();
            });
            if (lacking == draws.end()) {
                for (const auto& draw : draws)
                    taken_[{draw.payer, draw.tres}] += draw.minutes * tasks;
                return {};
            }
            reason = fmt::format("{} has too few {} minutes left for all its jobs",
                                 lacking->payer.to_text(), lacking->tres);
        }
        return reason;
    }

  private:
    const ClusterState& before_;
    ClusterState& after_;
    std::map<std::pair<RecordId, std::string>, double> taken_;
};

}  // namespace

Consequences harm_to_jobs(const Queue& queue, ClusterState& before, ClusterState& after,
                          const Policy& policy, bool owes_routes) {
    Consequences found;
    FundCover funds(before, after);
    std::vector<const QueuedJob*> running;
    for (const auto& queued : queue) {
        if (queued.job.partitions.empty()) continue;
        if (queued.is_pending) {
            if (!judge_pending(queued, before, after, policy, owes_routes, found)) continue;
            if (auto reason = funds.take(queued, queued.job, false); !reason.empty())
                found.stranded.push_back({queued, std::move(reason)});
        } else if (const auto threat = after.threat(queued);
                   !threat.empty() && threat != before.threat(queued)) {
            found.killed.push_back({queued, threat});
        } else {
            running.push_back(&queued);
        }
    }
    for (auto& one : std::exchange(found.rerouted, {})) {
        const std::string reason =
            funds.take(one.queued, one.route.value().given_to(one.queued.job), true);
        AffectedJobs& otherwise =
            lost_partition(one.queued, after).empty() ? found.stranded : found.killed;
        if (reason.empty()) {
            found.rerouted.push_back(std::move(one));
        } else {
            otherwise.push_back(
                {one.queued, fmt::format("{}; and on another route, {}", one.reason, reason)});
        }
    }
    for (auto& victim : newly_preemptible(queue, running, found.rerouted, before, after))
        found.killed.push_back(std::move(victim));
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
