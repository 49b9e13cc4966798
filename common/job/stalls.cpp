// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/stalls.hpp"

#include <algorithm>

#include "common/job/constraint.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

// Without a number of tasks, Slurm counts as many as all the job's CPUs would hold.
bool counts_too_many_tasks(const Demand& demand, const NodeUse& use, Count nodes) {
    Count cpus = demand.cpus_per_node;
    if (const Count of_gpus = product(demand.gpus_per_node, demand.cpus_per_gpu); of_gpus > 0) {
        if (of_gpus >= cpus || demand.unit == AllocationUnit::socket) return false;
        cpus = std::min(cpus, std::max(use.in_whole_cores(of_gpus), demand.cpus_per_task));
    }
    return demand.tasks_in_least_cpus(nodes) > product(nodes, cpus / demand.cpus_per_task);
}

std::string_view cure_on_shared_nodes(const Job& job, const Demand& demand, const NodeUse& use,
                                      Count nodes, SlurmRelease release) {
    if (job.ntasks_per_node) {
        if (release >= SINCE_LONE_TASK_NEEDS_ROOM && job.ntasks == 1U &&
            job.ntasks_per_node > demand.tasks_in_least_cpus(1))
            return "leave out --ntasks-per-node";
        const bool lacks_added_cpus = demand.has_cpus_added_to_tasks && demand.tasks == 0 &&
                                      job.ntasks_per_node > 1U && nodes > demand.min_nodes;
        return lacks_added_cpus ? "give --nodes one number" : "";
    }
    if (job.ntasks) {
        const bool is_uneven = demand.has_cpus_added_to_nodes &&
                               job.ntasks > product(nodes, demand.tasks_in_least_cpus(1));
        return is_uneven ? "make --ntasks a multiple of --nodes" : "";
    }
    return counts_too_many_tasks(demand, use, nodes) ? "add --ntasks" : "";
}

std::string_view cure_for_overcommit(const Job& job, const Demand& demand, const NodeUse& use,
                                     Count nodes, SlurmRelease release) {
    const Count tasks =
        job.ntasks_per_node ? product(nodes, *job.ntasks_per_node) : job.ntasks.value_or(nodes);
    // With GPUs for each task, Slurm adds nodes, but takes a socket for one task only.
    if (!demand.overcommits) {
        const bool shares_a_node = tasks > nodes && use.most_tasks() > 1;
        const bool keeps_cpus_for_one_task =
            job.cpus_per_task
                ? release < SINCE_OVERCOMMIT_KEEPS_TASK_CPUS && demand.gpus_per_task == 0 &&
                      tasks > product(nodes, demand.tasks_in_least_cpus(1))
                : demand.unit == AllocationUnit::socket;
        return keeps_cpus_for_one_task && shares_a_node && !demand.takes_whole_nodes
                   ? "leave out --overcommit"
                   : "";
    }
    // On whole nodes, and with CPUs for each task, Slurm no longer lets the tasks share them.
    if (demand.takes_whole_nodes)
        return tasks > product(nodes, use.most_tasks()) ? "leave out --overcommit" : "";
    const bool lacks_cpus =
        job.cpus_per_task && tasks > product(nodes, demand.tasks_in_least_cpus(1));
    return lacks_cpus ? "leave out --overcommit or --cpus-per-task" : "";
}

// Where `--gpus` divides the tasks, Slurm keeps a node only the cores for its GPUs' share of them.
// It then deals the first node more tasks than that, as it counts threads.
bool overfills_cores_of_gpus(const Job& job, const Demand& demand, const NodeUse& use,
                             Count nodes) {
    const Count gpus = demand.gpus_per_job;
    if (!demand.deals_out_whole_cores || demand.tasks_per_core != 1 ||
        demand.unit != AllocationUnit::core || demand.takes_whole_nodes ||
        demand.spreads_over_nodes || demand.cpus_per_node > 1 || demand.cpus_per_gpu > 0 ||
        job.ntasks_per_node || job.threads_per_core == 1U || use.group()->threads_per_core == 1 ||
        gpus < nodes || demand.tasks <= nodes || demand.tasks % gpus > 0)
        return false;
    const Count on_first = std::min(use.most_gpus(), gpus - nodes + 1);
    return product(on_first, demand.tasks / gpus) < use.most_tasks();
}

// Slurm picks nodes by the threads of their GPUs' cores, and only then gives each task a core.
bool lacks_core_for_each_task(const Demand& demand, const NodeUse& use, Count nodes) {
    return !demand.is_one_task_per_core_default && !demand.takes_whole_nodes && use.most_cores() &&
           demand.tasks > product(nodes, *use.most_cores());
}

// Slurm keeps a node a core for each CPU of its GPUs. Dealt out over the sockets, those do not hold
// tasks that each leave part of a core unused.
bool splits_cores_of_gpus(const Job& job, const Demand& demand, const NodeUse& use, Count nodes) {
    const Count threads = job.threads_per_core.value_or(use.group()->threads_per_core);
    return demand.gpus_take_threads && demand.gpus_per_task > 0 && !demand.takes_whole_nodes &&
           demand.unit == AllocationUnit::core && job.distribution.empty() &&
           use.group()->sockets > 1 && demand.tasks_on(nodes) > nodes && threads > 1 &&
           demand.cpus_per_task > threads && demand.cpus_per_task % threads > 0 &&
           product(use.most_tasks(), demand.cpus_per_task) < use.group()->cores / threads;
}

// For each count in the constraint, Slurm tries all tasks on the smallest nodes with that feature.
bool overfills_counted_nodes(const Job& job, const Demand& demand,
                             std::span<const Placements::Usable> usable) {
    if (job.ntasks_per_node || !job.prefer.empty()) return false;
    return std::ranges::any_of(feature_counts(job.constraint), [&](const FeatureCount& counted) {
        const auto smallest = std::ranges::find_if(usable, [&](const auto& one) {
            return contains(one.use.group()->features, counted.feature);
        });
        const NodeUse& use = (smallest != usable.end() ? *smallest : usable.back()).use;
        const Count each =
            demand.takes_whole_nodes ? use.most_tasks() : demand.tasks_in_least_cpus(1);
        return counted.nodes > 0 && job.ntasks > product(counted.nodes, each);
    });
}

// Slurm deals the first node all tasks but one for each other node, although it has no GPUs for
// them.
bool overfills_gpus_of_tasks(const Job& job, const Demand& demand, const NodeUse& use,
                             Count nodes) {
    return demand.deals_out_whole_cores && demand.gpus_per_task > 0 && demand.tasks_per_core == 1 &&
           demand.unit == AllocationUnit::core && !demand.takes_whole_nodes && !job.overcommit &&
           demand.cpus_per_node == 1 && demand.cpus_per_gpu == 0 && !job.ntasks_per_node &&
           use.group() != nullptr && use.group()->threads_per_core > 1 &&
           demand.tasks >= nodes + use.most_tasks();
}

// The most tasks that Slurm allows for on a node, if the request settles that.
std::optional<Count> settled_tasks_of_node(const Job& job, const Demand& demand,
                                           const NodeUse& use) {
    if (job.ntasks_per_node) return job.ntasks_per_node;
    if (demand.gpus_per_task > 0) return std::min(task_count(job), use.most_tasks());
    if (job.ntasks == 1U || (job.ntasks && job.max_nodes == 1U)) return job.ntasks;
    if (job.ntasks && job.ntasks == job.min_nodes && job.ntasks == job.max_nodes) return 1;
    return std::nullopt;
}

// Where threads stay idle, Slurm keeps a job with GPUs only the cores of its tasks, and then misses
// the job's other CPUs.
std::string_view cure_for_idle_threads(const Job& job, const Demand& demand, const NodeUse& use) {
    if (!demand.has_gpus || demand.unit != AllocationUnit::core || use.group() == nullptr ||
        use.usable_cpus() >= use.group()->cores || demand.takes_whole_nodes || job.overcommit)
        return {};
    const bool limits_threads = !demand.is_one_task_per_core_default && job.threads_per_core &&
                                job.threads_per_core < use.group()->threads_per_core;
    const auto tasks = settled_tasks_of_node(job, demand, use);
    if (tasks && job.mincpus.value_or(1) / demand.cpus_per_task > *tasks &&
        (limits_threads ||
         (job.cpus_per_task <= 1U && (job.ntasks_per_node || demand.gpus_per_task > 0))))
        return "leave out --mincpus";
    if (tasks && limits_threads && demand.has_cpus_added_to_nodes && !job.ntasks_per_node &&
        demand.tasks_in_least_cpus(1) > *tasks)
        return "add --ntasks-per-node";
    const Count gpus =
        std::max(demand.gpus_per_node, divide_rounding_up(demand.gpus_per_job, demand.min_nodes));
    const bool lacks_cpus_of_gpus = limits_threads && demand.gpus_per_task == 0 &&
                                    (tasks || job.max_nodes == 1U) &&
                                    product(gpus, demand.cpus_per_gpu) > tasks.value_or(1);
    return lacks_cpus_of_gpus ? "give the job its cores with --cpus-per-task" : "";
}

// Slurm would make up for the CPUs that it miscounts with another node, which the job may not have.
bool lacks_node_for_miscount(const Demand& demand, std::span<const Placements::Usable> usable) {
    if (demand.cpus_to_count == 0 || !demand.max_nodes) return false;
    const Count nodes = *demand.max_nodes;
    return std::ranges::all_of(usable, [&](const Placements::Usable& one) {
        return product(nodes, one.use.most_tasks()) >= demand.tasks_on(nodes) &&
               product(nodes, one.use.counted_cpus(true)) < demand.cpus_to_count;
    });
}

// Older releases start all of those jobs, but stall on other kinds.
std::string_view cure_for_older_stall(const Job& job, const Demand& demand, const NodeUse& largest,
                                      Count nodes) {
    return overfills_gpus_of_tasks(job, demand, largest, nodes)
               ? "add --ntasks-per-node"
               : cure_for_idle_threads(job, demand, largest);
}

}  // namespace

std::string_view cure_for_stall(const Job& job, const Demand& demand,
                                std::span<const Placements::Usable> usable, Count nodes,
                                SlurmRelease release) {
    const NodeUse& largest = usable.back().use;
    if (lacks_node_for_miscount(demand, usable)) return "give the job its memory with --mem";
    if (release < SINCE_TASKS_MUST_FIT_CPUS)
        return cure_for_older_stall(job, demand, largest, usable.back().least_nodes);
    if (demand.unit == AllocationUnit::node || largest.group() == nullptr) return {};
    // Slurm takes the nodes that slurm.conf lists first, whether or not they hold the tasks.
    const auto& first = *std::ranges::min_element(
        usable, {}, [](const Placements::Usable& one) { return one.use.group(); });
    if (job.overcommit)
        return cure_for_overcommit(job, demand, demand.takes_whole_nodes ? first.use : largest,
                                   nodes, release);
    const Count picked = std::max(nodes, first.least_nodes);
    // Of a range, Slurm falls back on one node if that is enough.
    if (first.least_nodes > 1 && overfills_cores_of_gpus(job, demand, first.use, picked))
        return "add --ntasks-per-node";
    if (lacks_core_for_each_task(demand, first.use, picked)) return "add --ntasks-per-node";
    if (splits_cores_of_gpus(job, demand, first.use, picked))
        return "add --distribution=block:block";
    if (overfills_counted_nodes(job, demand, usable))
        return "give --nodes and --ntasks-per-node in place of --ntasks";
    return demand.takes_whole_nodes ? ""
                                    : cure_on_shared_nodes(job, demand, largest, nodes, release);
}

}  // namespace slurmgate
