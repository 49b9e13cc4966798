// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/node_use.hpp"

#include <algorithm>
#include <numeric>

namespace slurmgate {
namespace {

// More than any job has, and small enough to multiply.
constexpr Count plenty = Count{1} << 32U;

// The largest count up to `most` that passes, or 0. All below one that passes must pass too.
template <class Test>
Count largest_passing(Count most, Test passes) {
    if (most == 0 || passes(most)) return most;
    Count passing = 0;
    while (most - passing > 1) {
        const Count middle = std::midpoint(passing, most);
        (passes(middle) ? passing : most) = middle;
    }
    return passing;
}

}  // namespace

Count count_on(const NodeGroup& group, const Gres& wanted) {
    Count count = 0;
    for (const auto& gres : group.gres) {
        if (gres.name == wanted.name && (wanted.type.empty() || gres.type == wanted.type))
            count += gres.count;
    }
    return count;
}

NodeUse::NodeUse(const Demand& demand, const NodeGroup* group) : demand_(&demand), group_(group) {
    Count bound = demand.tasks_per_node > 0 ? demand.tasks_per_node : plenty;
    Count gpus_here = demand.gpus_per_job;
    if (group != nullptr) {
        bound = std::min(bound, group->cores);
        for (const auto& gres : demand.gres_per_task)
            bound = std::min(bound, count_on(*group, gres) / gres.count);
        for (const auto& gres : demand.gres_per_node) {
            if (count_on(*group, gres) < gres.count) bound = 0;
        }
        gpus_here = 0;
        for (const auto& gres : demand.gres_per_job) {
            const Count here = count_on(*group, gres);
            // Slurm uses only nodes that have some of each.
            if (here == 0) bound = 0;
            if (gres.is_gpu()) gpus_here += here;
        }
    }
    most_gpus_ = largest_passing(gpus_here, [&](Count gpus) { return fits(1, gpus); });
    const Count cpus_of_gpus =
        product(std::max(demand.gpus_per_node, std::min(most_gpus_, demand.gpus_per_job)),
                demand.cpus_per_gpu);
    if (demand.gpus_limit_cores) {
        most_cores_ = std::max(cpus_of_gpus, demand.cpus_given_per_node);
        bound = std::min(bound, product(*most_cores_, threads_allowed_per_core()));
    } else if (demand.gpus_limit_tasks && demand.gres_per_task.empty()) {
        bound = std::min(bound,
                         std::max<Count>(in_whole_cores(cpus_of_gpus) / demand.cpus_per_task, 1));
    }
    most_tasks_ = largest_passing(bound, [&](Count tasks) { return fits(tasks, gpus_for(tasks)); });
    if (most_tasks_ > 1) tasks_in_least_ = find_tasks_in_least();
}

Count NodeUse::threads_allowed_per_core() const {
    const Count threads = group_ != nullptr ? group_->threads_per_core : 1;
    return demand_->threads_per_core > 0 ? std::min(threads, demand_->threads_per_core) : threads;
}

Count NodeUse::threads_used_per_core() const {
    const Count threads = threads_allowed_per_core();
    if (demand_->tasks_per_core == 0) return threads;
    return std::min(threads, product(demand_->tasks_per_core, demand_->cpus_per_task));
}

Count NodeUse::in_whole_cores(Count threads) const {
    const Count used = threads_used_per_core();
    return product(divide_rounding_up(threads, used), used);
}

Count NodeUse::cpus_of_tasks(Count tasks, Count gpus, bool is_wasteful) const {
    const Demand& demand = *demand_;
    const Count of_tasks =
        std::max(product(tasks, demand.cpus_per_task), demand.cpus_given_per_node);
    const Count of_gpus = product(gpus, demand.cpus_per_gpu);
    if (group_ == nullptr) return std::max(of_tasks, of_gpus);
    if (demand.unit == AllocationUnit::cpu) {
        if (!demand.fills_cores_of_tasks || demand.tasks_in_least_cpus(1) <= tasks)
            return std::max(of_tasks, of_gpus);
        const Count of_cores = product(divide_rounding_up(of_tasks, threads_allowed_per_core()),
                                       group_->threads_per_core);
        return std::max({of_tasks, of_gpus, std::min(of_cores, demand.cpus_per_node)});
    }
    const Count used = threads_used_per_core();
    const Count used_for_gpus = demand.splits_cores        ? group_->threads_per_core
                                : demand.gpus_take_threads ? threads_allowed_per_core()
                                                           : used;
    Count cores =
        std::max(divide_rounding_up(of_tasks, used), divide_rounding_up(of_gpus, used_for_gpus));
    if (demand.tasks_per_core == 1)
        cores = std::max(cores, product(tasks, divide_rounding_up(demand.cpus_per_task, used)));
    cores = std::min(cores, most_cores_.value_or(cores));
    if (demand.unit == AllocationUnit::socket) {
        const Count per_socket =
            std::max<Count>(group_->cores / group_->threads_per_core / group_->sockets, 1);
        // The CPUs of one task stay together, unless they are there for GPUs or for the node.
        const bool may_part =
            demand.has_gpus || demand.cpus_per_node > product(tasks, demand.cpus_per_task);
        const Count spread = is_wasteful && demand.spreads_over_sockets
                                 ? std::min(group_->sockets, may_part ? cores : tasks)
                                 : 0;
        cores = product(std::max(divide_rounding_up(cores, per_socket), spread), per_socket);
    }
    return product(cores, group_->threads_per_core);
}

Count NodeUse::cpus(Count tasks, Count gpus, bool is_wasteful) const {
    return is_whole() ? group_->cores : cpus_of_tasks(tasks, gpus, is_wasteful);
}

Size NodeUse::memory(Count cpus, Count gpus) const {
    const Demand& demand = *demand_;
    if (demand.takes_all_memory) return group_ != nullptr ? group_->memory : Size();
    if (demand.mem_per_gpu > Size())
        return {product(demand.mem_per_gpu.mebibytes, is_whole() ? gpu_count(group_->gres) : gpus)};
    // The threads that the job leaves unused get no memory.
    if (group_ != nullptr && demand.threads_per_core > 0 &&
        (demand.unit != AllocationUnit::cpu || is_whole()))
        cpus = cpus / group_->threads_per_core *
               std::min(demand.threads_per_core, group_->threads_per_core);
    return std::max(demand.mem_per_node, Size{product(demand.mem_per_cpu.mebibytes, cpus)});
}

Count NodeUse::gpus_for(Count tasks) const {
    return std::max({demand_->gpus_per_node, product(demand_->gpus_per_task, tasks),
                     std::min<Count>(demand_->gpus_per_job, 1)});
}

Count NodeUse::usable_cpus() const {
    return group_ != nullptr ? group_->cores / group_->threads_per_core * threads_used_per_core()
                             : plenty;
}

// Slurm cuts a node's free CPUs to whole tasks, and then takes whole cores off that number.
Count NodeUse::counted_cpus(bool is_idle) const {
    const Demand& demand = *demand_;
    const Count tasks = demand.tasks_per_node > 0 ? demand.tasks_per_node : demand.tasks;
    const Count given = in_whole_cores(product(tasks, demand.cpus_per_task));
    if (group_ == nullptr) return given;
    const Count threads = threads_used_per_core();
    const Count by_memory = group_->memory.mebibytes / demand.mem_per_cpu.mebibytes;
    const Count free = std::min(usable_cpus(), by_memory - by_memory % threads);
    const Count in_tasks = free - free % demand.cpus_per_task;
    const Count lost = is_idle ? (threads - in_tasks % threads) % threads
                               : threads - std::gcd(threads, demand.cpus_per_task);
    return given - lost;
}

bool NodeUse::fits(Count tasks, Count gpus) const {
    if (group_ == nullptr) return true;
    const Count usable = demand_->unit == AllocationUnit::cpu ? usable_cpus() : group_->cores;
    const Count allocated = cpus(tasks, gpus);
    return cpus_of_tasks(tasks, gpus, false) <= usable && demand_->cpus_per_node <= usable &&
           allocated <= demand_->max_cpus_per_node.value_or(allocated) &&
           memory_to_fit(std::max(allocated, demand_->cpus_per_node), gpus) <= group_->memory;
}

// A whole node gives memory for all its GPUs, but Slurm checks only that of the types asked for.
Size NodeUse::memory_to_fit(Count cpus, Count gpus) const {
    if (!is_whole() || demand_->mem_per_gpu == Size()) return memory(cpus, gpus);
    Count asked = 0;
    for (const auto* list :
         {&demand_->gres_per_node, &demand_->gres_per_task, &demand_->gres_per_job}) {
        for (const auto& gres : *list) asked += gres.is_gpu() ? count_on(*group_, gres) : 0;
    }
    return {product(demand_->mem_per_gpu.mebibytes, std::min(asked, gpu_count(group_->gres)))};
}

Count NodeUse::find_tasks_in_least() const {
    const Count least = cpus_of_tasks(1, gpus_for(1), false);
    const Count most = std::min(least, most_tasks_);
    return std::max<Count>(largest_passing(most,
                                           [&](Count tasks) {
                                               return cpus_of_tasks(tasks, gpus_for(tasks),
                                                                    false) <= least &&
                                                      gpus_for(tasks) == gpus_for(1);
                                           }),
                           1);
}

Count NodeUse::tasks_per_core() const {
    return std::max<Count>(threads_used_per_core() / demand_->cpus_per_task, 1);
}

}  // namespace slurmgate
