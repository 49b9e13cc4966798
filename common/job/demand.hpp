// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

namespace slurmgate {

/// What the counts in `--constraint` call for, or 0 if the job can only run by its `--prefer`.
Count nodes_for_constraint(const Job& job);

/// What a job asks of the nodes of one partition, once Slurm has applied its defaults and maxima.
struct Demand {
    Demand(const Job& job, const PartitionFacts& partition, const Selection& selection,
           SlurmRelease release);

    /// On so many nodes.
    Count tasks_on(Count nodes) const;
    /// As many as the least CPUs of so many nodes hold together.
    Count tasks_in_least_cpus(Count nodes) const;

    AllocationUnit unit;
    bool takes_whole_nodes;
    /// Slurm may put a node's tasks on several sockets although one would do.
    bool spreads_over_sockets;

    Count min_nodes;
    /// What the counts in `--prefer` call for.
    Count wished_nodes;
    std::optional<Count> max_nodes;
    bool spreads_over_nodes;
    /// On an idle cluster, each of its nodes gets as many tasks as the others.
    bool spreads_evenly;
    /// Slurm gives it as many nodes as it may have, and not as few as it needs.
    bool takes_most_nodes;

    /// In all, or 0 if they follow from the nodes.
    Count tasks = 0;
    /// On each node if `tasks` is 0, and otherwise at most. 0 for no such bound.
    Count tasks_per_node = 0;
    /// The tasks of a node share the CPUs of one.
    bool overcommits = false;
    Count cpus_per_task = 1;
    /// At least.
    Count cpus_per_node = 1;
    /// How many of those it gets if its tasks need fewer. The others must only be free.
    Count cpus_given_per_node = 1;
    Count cpus_in_all = 1;
    Count cpus_per_gpu = 0;
    /// 0 for as many as a core has.
    Count tasks_per_core = 0;
    Count threads_per_core = 0;
    std::optional<Count> max_cpus_per_node;

    /// One of these three, unless the job gets all of a node's memory or none is allocated.
    Size mem_per_node;
    Size mem_per_cpu;
    Size mem_per_gpu;
    bool takes_all_memory = false;
    /// To keep to MaxMemPerCPU, with memory for each CPU and for each node.
    bool has_cpus_added_to_tasks = false;
    bool has_cpus_added_to_nodes = false;

    GresList gres_per_node;
    GresList gres_per_task;
    GresList gres_per_job;
    /// The GPUs in those three.
    Count gpus_per_node = 0;
    Count gpus_per_task = 0;
    Count gpus_per_job = 0;
    bool has_gpus = false;

    /// Slurm adds nodes for the GPUs of `--gpus`, but only while it has a task for each.
    bool tasks_limit_nodes = false;
    /// A node takes no more tasks than the CPUs of its GPUs allow.
    bool gpus_limit_tasks = false;
    /// The CPUs for its GPUs are threads, although each task takes a core.
    bool gpus_take_threads = false;
    /// A node gives a core at most for each CPU of its GPUs, and further tasks share those cores.
    bool gpus_limit_cores = false;
    /// If Slurm knows the tasks of a node, it may count fewer CPUs there than it gives.
    bool may_miscount_cpus = false;
    /// If it does know them, it adds nodes until it has counted so many. Otherwise 0.
    Count cpus_to_count = 0;
    /// Slurm deals out its tasks by threads, and so may leave one unused on every node.
    bool splits_cores = false;
    /// Slurm may give every node as many CPUs as the fullest one needs.
    bool may_level_up = false;
    bool is_one_task_per_core_default;
    /// The cluster gives each task a core, and Slurm deals the tasks out by turns.
    bool deals_out_whole_cores;
    /// Slurm makes as many whole tasks as its nodes' least CPUs hold together, and gives it theirs.
    bool pools_least_cpus = false;
    /// Slurm may count so many tasks too, and give each its GPUs.
    bool may_add_gpu_tasks = false;
    /// Slurm knows the tasks of each node, and gives it no CPUs beyond theirs.
    bool gets_only_task_cpus = false;
    /// Even under CR_CPU, a node gives the rest of its tasks' cores, up to its least CPUs.
    bool fills_cores_of_tasks = false;

  private:
    void read_gres(const Job& job);
    void read_tasks_per_core(const Job& job, const Selection& selection, bool is_newer);
    bool has_settled_gpu_tasks(const Job& job) const;
    Count cpus_given(const Job& job, Count room, SlurmRelease release) const;
    void read_memory(const Job& job, const PartitionFacts& partition, const Selection& selection);
    void keep_memory_maximum(const PartitionFacts& partition);
    void give_added_cpus_to_tasks(const Job& job);
};

}  // namespace slurmgate
