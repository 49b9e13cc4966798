// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/plan/cluster_state.hpp"
#include "cli/plan/reservations.hpp"

// What a change of the cluster does to its jobs and its users.
namespace slurmgate {

struct AffectedJob {
    QueuedJob queued;
    std::string reason;
    /// Where the policy sends it instead.
    std::optional<Route> route;
};

using AffectedJobs = std::vector<AffectedJob>;

struct LostAccess {
    std::string user;
    std::string account;
    /// "QOS long", "partition gpu", "default account physics", or "account physics" for all of it.
    std::string what;
};

struct Consequences {
    AffectedJobs killed;
    /// They stay in the queue, and can no longer start.
    AffectedJobs stranded;
    /// They would be among the above, but for their new route.
    AffectedJobs rerouted;
    AffectedJobs reordered;
    std::vector<LostAccess> lost_access;
};

/// Finds the killed, stranded and rerouted jobs. One that could not start before is left alone,
/// unless an earlier run `owes_routes` and it can be rerouted.
Consequences harm_to_jobs(const Queue& queue, ClusterState& before, ClusterState& after,
                          const Policy& policy, bool owes_routes);

/// Those of the `running` jobs that a waiting one may preempt only after the change.
AffectedJobs newly_preemptible(const Queue& queue, const std::vector<const QueuedJob*>& running,
                               const AffectedJobs& rerouted, const ClusterState& before,
                               const ClusterState& after);

void add_harm_of_reservations(const std::vector<ReservationChange>& changes,
                              const RunningCluster& running, Consequences& found);

AffectedJobs reordered_jobs(const Queue& queue, const ClusterState& before,
                            const ClusterState& after);

std::vector<LostAccess> lost_access(const ClusterState& before, const ClusterState& after);

/// The queued jobs that can no longer start as the cluster is now.
AffectedJobs stranded_jobs(const RunningCluster& running);

/// "job 7" or "jobs 7, 8 and 3 more".
std::string jobs_text(const Names& labels);
/// The labels of the jobs that have each reason.
std::map<std::string, Names> labels_by_reason(const AffectedJobs& jobs);

}  // namespace slurmgate
