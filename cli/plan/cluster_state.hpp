// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/plan/partition_entry.hpp"
#include "cli/plan/running_cluster.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// What one task of a job takes of a record's GrpTRESMins or GrpWall.
struct Draw {
    RecordId payer;
    std::string tres;
    Counter counter;
    /// 0 if Slurm starts the job as long as anything is left.
    double minutes = 0;
};

/// What Slurm would make of queued jobs, with these records, partitions and settings. They may be
/// the present ones, or those after an `apply`.
class ClusterState {
  public:
    /// `running` gives the nodes and the usage, and must outlive this object. A partition's nodes
    /// are a plain host list.
    ClusterState(const RunningCluster& running, Records records,
                 const std::vector<PartitionLine>& partitions, ConfSettings settings);
    ClusterState(const ClusterState&) = delete;
    ClusterState& operator=(const ClusterState&) = delete;

    const Records& records() const { return records_; }
    const Layout& layout() const { return for_submissions_.layout; }
    const PartitionFacts* partition(const std::string& name) const;
    const PartitionLine* line(const std::string& partition) const;
    std::string setting(const std::string& key) const { return value_of(settings_, lower(key)); }
    /// A word of AccountingStorageEnforce.
    bool enforces(std::string_view what) const { return contains(enforced_, what); }

    /// Why Slurm would never start the job, or "".
    std::string obstacle(const QueuedJob& queued, const Job& job);
    std::vector<Draw> draws(const QueuedJob& queued, const Job& job, const std::string& partition);
    std::optional<Counter> counter_of(const RecordId& id, const std::string& tres) const;
    /// Why Slurm would end the running job before its time, or "".
    std::string threat(const QueuedJob& queued) const;
    /// Where the policy sends the job, if it could start there. Only the route may change.
    std::optional<Route> route_anew(const QueuedJob& queued, const Policy& policy);

  private:
    class OwnerFacts;
    struct View {
        Layout layout;
        std::shared_ptr<KnownSizes> known_sizes;
    };

    CapSet caps_of(const RecordId& id) const;
    const Membership& membership_of(const std::string& user);
    std::optional<RecordId> association_of(const QueuedJob& queued, const Job& job,
                                           const std::string& partition) const;
    /// The records whose limits on minutes count for the job.
    std::vector<RecordId> payers_of(const QueuedJob& queued, const Job& job,
                                    const std::string& partition, const std::string& key) const;
    /// Why the partition does not let the job in, whatever its size, or "".
    std::string entry_obstacle(const std::string& name, const QueuedJob& queued, const Job& job,
                               Facts& facts) const;
    /// A new partition with the nodes of one that is gone, or "".
    std::string successor_of(const std::string& gone) const;
    std::string obstacle_in(const std::string& name, const QueuedJob& queued, const Job& job,
                            Facts& facts);

    const RunningCluster& running_;
    Records records_;
    ConfSettings settings_;
    Names enforced_;
    std::vector<PartitionLine> lines_;
    PartitionEntry entry_;
    /// The minutes that the running jobs have left, by each record that has a GrpWall.
    std::map<RecordId, double> running_wall_;
    /// A queued job outlasts a closed partition, and `entry_` judges its owner's groups.
    View for_submissions_;
    View for_queue_;
    std::map<std::string, std::size_t> partition_positions_;
    CapTables caps_;
    Names qos_names_;
    std::map<std::string, std::vector<RecordId>> associations_by_user_;
    std::map<std::string, Membership> memberships_;
};

}  // namespace slurmgate
