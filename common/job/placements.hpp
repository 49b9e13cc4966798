// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "common/job/defaults.hpp"
#include "common/job/node_use.hpp"

namespace slurmgate {

/// The nodes on which Slurm could place a job in one partition.
class Placements {
  public:
    /// Nodes that are alike, and that the job could use.
    struct Usable {
        NodeUse use;
        Count count = 0;
        /// How many of them `--nodelist` demands.
        Count required = 0;
        /// The fewest nodes that hold the job, if Slurm takes these first, or as many of them as
        /// it can. That may be more than the job may have, or than there are.
        Count least_nodes = 1;
    };
    /// Some nodes of one kind.
    struct Part {
        const NodeUse* use = nullptr;
        Count count = 0;
    };

    /// By what nodes are called smaller or larger.
    enum class Measure { cores, gpus, memory };

    /// The partition must outlive this object.
    Placements(const Job& job, const PartitionFacts& partition, Facts& facts);
    Placements(const Placements&) = delete;
    Placements& operator=(const Placements&) = delete;

    const PartitionFacts& partition() const { return partition_; }
    const NodeRange& allowed() const { return allowed_; }
    const Demand& demand() const { return demand_; }
    /// From the smallest nodes to the largest. If none is known or none will do, there is one kind
    /// of unknown size.
    const std::vector<Usable>& usable() const { return usable_; }

    /// Whether the job could start if the partition were idle.
    bool is_possible() const;
    /// The feature of a count in `--constraint` that too few of the usable nodes have, or "".
    const std::string& scarce_feature() const { return scarce_feature_; }
    /// See `cure_for_stall`.
    std::string_view cure() const { return cure_; }
    /// Of that kind, or else of the first.
    const Usable& usable(const NodeGroup* group) const;
    /// The most that Slurm could give, on a busy cluster too.
    Count most_nodes() const;
    /// So many nodes: the required ones, those of `group`, then the next smaller, then the larger.
    /// If these do not hold the job, it is one of `group` with the smallest others that do.
    std::vector<Part> choose(const NodeGroup* group, Count nodes,
                             Measure measure = Measure::cores) const;

  private:
    void find_usable(const Job& job);
    std::vector<Part> take(const Usable& first, const Usable& next, Count nodes,
                           Measure measure = Measure::cores) const;
    bool holds_job(const std::vector<Part>& parts, Count nodes, bool keeps_tasks_whole) const;
    Count nodes_to_hold(const NodeGroup* group, bool keeps_tasks_whole) const;
    Count nodes_to_count_cpus(const NodeUse& use, bool is_idle) const;
    Count node_limit() const;

    const PartitionFacts& partition_;
    NodeRange allowed_;
    Demand demand_;
    std::vector<Usable> usable_;
    /// The nodes are known, and none will do.
    bool lacks_nodes_ = false;
    std::string scarce_feature_;
    std::string_view cure_;
};

}  // namespace slurmgate
