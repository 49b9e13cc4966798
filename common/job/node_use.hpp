// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/demand.hpp"

namespace slurmgate {

/// What a job takes of one node, by the number of its tasks and GPUs there.
class NodeUse {
  public:
    /// A null `group` stands for nodes of unknown size. The arguments must outlive this object.
    NodeUse(const Demand& demand, const NodeGroup* group);

    const NodeGroup* group() const { return group_; }
    bool is_whole() const { return demand_->takes_whole_nodes && group_ != nullptr; }

    /// As Slurm counts and charges them: in whole cores, sockets or nodes.
    Count cpus(Count tasks, Count gpus, bool is_wasteful = false) const;
    Size memory(Count cpus, Count gpus) const;
    /// The GPUs that so many tasks need on their node.
    Count gpus_for(Count tasks) const;

    /// The threads that the job can use in the cores that hold so many.
    Count in_whole_cores(Count threads) const;
    /// The CPUs that the job's tasks can run on.
    Count usable_cpus() const;
    /// What Slurm counts towards `Demand::cpus_to_count`, on an idle node or at worst.
    Count counted_cpus(bool is_idle) const;
    /// 0 if the job cannot use such a node.
    Count most_tasks() const { return most_tasks_; }
    /// Of those that the job asks for in all.
    Count most_gpus() const { return most_gpus_; }
    /// If the job's GPUs limit them.
    std::optional<Count> most_cores() const { return most_cores_; }
    /// How many tasks fit into the CPUs that the first one gets.
    Count tasks_in_least() const { return tasks_in_least_; }
    /// How many tasks share a core.
    Count tasks_per_core() const;

  private:
    Count find_tasks_in_least() const;
    Count threads_allowed_per_core() const;
    Count threads_used_per_core() const;
    Count cpus_of_tasks(Count tasks, Count gpus, bool is_wasteful) const;
    bool fits(Count tasks, Count gpus) const;
    Size memory_to_fit(Count cpus, Count gpus) const;

    const Demand* demand_;
    const NodeGroup* group_;
    Count most_tasks_ = 0;
    Count most_gpus_ = 0;
    std::optional<Count> most_cores_;
    Count tasks_in_least_ = 1;
};

/// How many of that resource the node has. A `wanted` without a type takes any.
Count count_on(const NodeGroup& group, const Gres& wanted);

}  // namespace slurmgate
