// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/demand.hpp"

#include <algorithm>

#include "common/job/canonical.hpp"
#include "common/job/constraint.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

GresList without_zeros(GresList list) {
    std::erase_if(list, [](const Gres& gres) { return gres.count == 0; });
    return list;
}

// The second level of `--distribution` is for the sockets.
bool fills_sockets(const Job& job, const Selection& selection) {
    if (job.distribution.starts_with("plane")) return true;
    const auto colon = job.distribution.find(':');
    if (colon == std::string::npos) return selection.fills_sockets;
    return std::string_view(job.distribution).substr(colon + 1).starts_with("block");
}

}  // namespace

Count nodes_for_constraint(const Job& job) {
    const Count nodes = nodes_in_constraint(job.constraint);
    return !job.prefer.empty() && nodes > job.max_nodes.value_or(nodes) ? 0 : nodes;
}

Demand::Demand(const Job& job, const PartitionFacts& partition, const Selection& selection,
               SlurmRelease release)
    : unit(selection.unit == AllocationUnit::node ? selection.unit
                                                  : partition.unit.value_or(selection.unit)),
      takes_whole_nodes(unit == AllocationUnit::node || partition.whole_nodes || is_exclusive(job)),
      spreads_over_sockets(unit == AllocationUnit::socket && !fills_sockets(job, selection)),
      min_nodes(std::max(node_count(job), nodes_for_constraint(job))),
      wished_nodes(nodes_in_constraint(job.prefer)),
      max_nodes(job.max_nodes),
      spreads_over_nodes(job.spread_job),
      spreads_evenly(job.spread_job && release >= SINCE_EVEN_SPREAD),
      takes_most_nodes(prefers_most_nodes(job)),
      tasks(job.ntasks.value_or(0)),
      tasks_per_node(job.ntasks ? job.ntasks_per_node.value_or(0)
                                : divide_rounding_up(task_count(job), min_nodes)),
      overcommits(job.overcommit && job.tres_per_task.empty()),
      cpus_per_task(std::max<Count>(job.cpus_per_task.value_or(1), 1)),
      cpus_in_all(job.min_cores.value_or(1)),
      threads_per_core(job.threads_per_core.value_or(0)),
      max_cpus_per_node(partition.max_cpus_per_node),
      is_one_task_per_core_default(selection.one_task_per_core),
      deals_out_whole_cores(selection.one_task_per_core && !fills_sockets(job, selection)) {
    // On more nodes of its range, such a job has more tasks.
    if (max_nodes > min_nodes && tasks > 0 && tasks == product(min_nodes, tasks_per_node)) {
        if (release < SINCE_NODES_ADD_TASKS && unit != AllocationUnit::node)
            max_nodes = std::min(*max_nodes, tasks);
        tasks = 0;
    }
    if (job.ntasks_per_gpu ||
        std::ranges::any_of(gres_lists, [&](auto list) { return !(job.*list).empty(); }))
        read_gres(job);
    if (has_gpus) {
        // Slurm cuts a range to one node for each GPU. A job without a range has no such bound.
        if (max_nodes && gpus_per_job > 0)
            max_nodes = std::min(*max_nodes, std::max(gpus_per_job, min_nodes));
        if (release < SINCE_GPU_JOBS_FILL_SOCKETS && (job.ntasks || job.ntasks_per_node))
            spreads_over_sockets = unit == AllocationUnit::socket;
        // Newer clients send `-c` as a resource of each task, and such tasks share no CPUs.
        if (release >= SINCE_CPUS_PER_GPU_LIMIT_TASKS && job.cpus_per_task) overcommits = false;
        cpus_per_gpu = job.cpus_per_gpu.value_or(
            job.cpus_per_task ? 0 : partition.default_cpus_per_gpu.value_or(0));
        cpus_per_task = std::max(cpus_per_task, product(cpus_per_gpu, gpus_per_task));
    }
    // Slurm keeps room for --ntasks-per-node on every node, even if there are too few tasks.
    const bool is_lone_task =
        tasks == 1 && (cpus_per_gpu == 0 || release < SINCE_TASKS_MUST_FIT_CPUS);
    const Count room = job.overcommit || is_lone_task ? 1 : std::max<Count>(tasks_per_node, 1);
    cpus_per_node = std::max(job.mincpus.value_or(1), product(room, cpus_per_task));

    read_memory(job, partition, selection);
    keep_memory_maximum(partition);
    if (has_cpus_added_to_nodes && release >= SINCE_MEMORY_RAISES_CPUS_PER_TASK)
        give_added_cpus_to_tasks(job);
    // With a new `-c`, Slurm counts the job's CPUs anew, and for every task.
    if (job.overcommit && job.cpus_per_task && release >= SINCE_MEMORY_RAISES_CPUS_PER_TASK &&
        (has_cpus_added_to_nodes || has_cpus_added_to_tasks)) {
        overcommits = false;
        cpus_in_all = 1;
    }
    const bool is_newer = release >= SINCE_CPUS_PER_GPU_LIMIT_TASKS;
    read_tasks_per_core(job, selection, is_newer);
    if (!is_newer && overcommits) cpus_per_gpu = 0;
    gpus_limit_tasks = is_newer && cpus_per_gpu > 0 && job.max_nodes != 1U && tasks_per_node == 0 &&
                       unit != AllocationUnit::socket;
    may_level_up = is_newer && (cpus_per_gpu > 0 || has_cpus_added_to_nodes);
    gpus_limit_cores = gpus_take_threads && tasks_per_node == 0 && cpus_per_task == 1 &&
                       gres_per_task.empty() && (gpus_limit_tasks || !takes_whole_nodes) &&
                       unit == AllocationUnit::core;
    // On one whole node, `--ntasks-per-node` gives way to the tasks.
    if (is_newer && takes_whole_nodes && tasks_per_node > 0 && max_nodes == 1U) {
        tasks_per_node = std::max(tasks_per_node, tasks);
        min_nodes = std::max<Count>(nodes_for_constraint(job), 1);
    }
    may_miscount_cpus = release < SINCE_GPU_NODES_COUNT_ALL_CPUS && has_gpus &&
                        mem_per_cpu > Size() && cpus_per_task > 1 && cpus_per_gpu == 0 &&
                        tasks_per_core != 1 && !takes_whole_nodes && !overcommits &&
                        unit != AllocationUnit::socket;
    if (may_miscount_cpus && (job.ntasks_per_node || (job.ntasks && job.max_nodes == 1U)))
        cpus_to_count = product(tasks_on(min_nodes), cpus_per_task);
    gets_only_task_cpus = !is_newer && has_settled_gpu_tasks(job);
    cpus_given_per_node = cpus_given(job, room, release);
    pools_least_cpus = !is_newer && cpus_per_task > 1 && gpus_per_task == 0 &&
                       !job.ntasks_per_node && cpus_per_node % cpus_per_task > 0 &&
                       !takes_whole_nodes && !gets_only_task_cpus;
    fills_cores_of_tasks =
        !is_newer && (has_gpus || overcommits) && (!job.ntasks_per_node || cpus_per_task == 1);
    may_add_gpu_tasks = release < SINCE_TASKS_DECIDE_CPUS && gpus_per_task > 0 &&
                        !job.ntasks_per_node && cpus_per_node > cpus_per_task && !takes_whole_nodes;
    tasks_limit_nodes =
        gpus_per_job > 0 && tasks > 0 && tasks_per_node == 0 && unit != AllocationUnit::node;
    if (pools_least_cpus && tasks == 0) {
        tasks = product(min_nodes, tasks_per_node);
        tasks_per_node = 0;
    }
}

// Idle threads leave Slurm more CPUs than the tasks need.
bool Demand::has_settled_gpu_tasks(const Job& job) const {
    const bool idles_threads =
        tasks_per_core > 0 ||
        (unit != AllocationUnit::cpu && (is_one_task_per_core_default || threads_per_core > 0));
    return has_gpus && !idles_threads && job.ntasks &&
           (job.ntasks == 1U || job.max_nodes == 1U ||
            (gpus_per_job == 0 && job.ntasks == job.min_nodes && job.ntasks == job.max_nodes));
}

// `room` is the tasks for which each node keeps CPUs.
Count Demand::cpus_given(const Job& job, Count room, SlurmRelease release) const {
    const bool is_newer = release >= SINCE_CPUS_PER_GPU_LIMIT_TASKS;
    const bool tasks_decide = release >= SINCE_TASKS_DECIDE_CPUS;
    // With `--ntasks-per-node`, even older releases give the added CPUs to the tasks.
    if (has_cpus_added_to_nodes && job.ntasks_per_node &&
        release < SINCE_MEMORY_RAISES_CPUS_PER_TASK)
        return divide_rounding_up(cpus_per_node, overcommits ? *job.ntasks_per_node : 1);
    if (overcommits || (!is_newer && gpus_per_task > 0)) return 1;
    if ((has_gpus || tasks_decide || (!is_newer && cpus_per_task > 1)) && job.ntasks_per_node)
        return std::min(cpus_per_node, product(room, cpus_per_task));
    if (tasks_decide ? job.ntasks.has_value() : gets_only_task_cpus) return 1;
    // Slurm gives only whole tasks' CPUs.
    return cpus_per_node - (is_newer && !tasks_decide ? 0 : cpus_per_node % cpus_per_task);
}

// CPUs for each GPU undo part of the rule of one task for each core.
void Demand::read_tasks_per_core(const Job& job, const Selection& selection, bool is_newer) {
    tasks_per_core = job.ntasks_per_core.value_or(selection.one_task_per_core ? 1 : 0);
    if (cpus_per_gpu == 0 || tasks_per_core != 1) return;
    if (is_newer) {
        gpus_take_threads = tasks > 1;
        if (job.ntasks == 1U || (tasks <= 1 && !job.ntasks_per_core)) tasks_per_core = 0;
    } else if (selection.one_task_per_core && gpus_per_task == 0) {
        tasks_per_core = 0;
        splits_cores = true;
    }
}

void Demand::read_gres(const Job& job) {
    gres_per_node = without_zeros(job.gres);
    gres_per_task = without_zeros(job.tres_per_task);
    gres_per_job = without_zeros(job.tres_per_job);
    for (Gres gres : without_zeros(job.tres_per_socket)) {
        gres.count = product(gres.count, job.sockets_per_node.value_or(1));
        if (find_named(gres_per_node, gres.name) == nullptr)
            gres_per_node.push_back(std::move(gres));
    }
    gpus_per_node = gpu_count(gres_per_node);
    gpus_per_task = gpu_count(gres_per_task);
    gpus_per_job = gpu_count(gres_per_job);
    const Count gpus = requested_gpus(job);
    has_gpus = gpus > 0;
    // `--ntasks-per-gpu` alone asks for GPUs too.
    if (has_gpus && gpus_per_node + gpus_per_task + gpus_per_job == 0) {
        gres_per_job.push_back({"gpu", "", gpus});
        gpus_per_job = gpus;
    }
}

void Demand::read_memory(const Job& job, const PartitionFacts& partition,
                         const Selection& selection) {
    if (job.mem || job.mem_per_cpu) {
        mem_per_node = job.mem.value_or(Size());
        mem_per_cpu = job.mem_per_cpu.value_or(Size());
        takes_all_memory = mem_per_node == Size() && mem_per_cpu == Size();
        return;
    }
    if (has_gpus)
        mem_per_gpu = job.mem_per_gpu > Size() ? *job.mem_per_gpu
                                               : partition.default_mem_per_gpu.value_or(Size());
    if (mem_per_gpu > Size()) return;
    mem_per_node = partition.default_mem_per_node.value_or(Size());
    mem_per_cpu = partition.default_mem_per_cpu.value_or(Size());
    takes_all_memory = mem_per_node == Size() && mem_per_cpu == Size() &&
                       (selection.allocates_memory || takes_whole_nodes);
}

// Slurm keeps to MaxMemPerCPU by adding CPUs.
void Demand::keep_memory_maximum(const PartitionFacts& partition) {
    if (partition.max_mem_per_cpu <= Size()) return;
    const Count most = partition.max_mem_per_cpu->mebibytes;
    if (mem_per_cpu.mebibytes > most) {
        const Count factor = divide_rounding_up(mem_per_cpu.mebibytes, most);
        cpus_per_task = product(cpus_per_task, factor);
        cpus_per_node = std::max(cpus_per_node, cpus_per_task);
        mem_per_cpu.mebibytes = divide_rounding_up(mem_per_cpu.mebibytes, factor);
        has_cpus_added_to_tasks = true;
    }
    const Size on_node = takes_all_memory && !partition.nodes.empty()
                             ? partition.nodes.front().memory
                             : mem_per_node;
    const Count needed = divide_rounding_up(on_node.mebibytes, most);
    has_cpus_added_to_nodes = needed > cpus_per_node;
    cpus_per_node = std::max(cpus_per_node, needed);
}

// Each task gets an equal part of them, rounded up.
void Demand::give_added_cpus_to_tasks(const Job& job) {
    const Count all_tasks = job.ntasks && !job.ntasks_per_node
                                ? std::max<Count>(*job.ntasks, 1)
                                : product(min_nodes, std::max<Count>(tasks_per_node, 1));
    cpus_per_task = divide_rounding_up(product(cpus_per_node, min_nodes), all_tasks);
    cpus_per_node = std::max(product(cpus_per_task, all_tasks) / min_nodes, cpus_per_task);
}

Count Demand::tasks_on(Count nodes) const {
    if (overcommits) return nodes;
    return tasks > 0 ? std::max(tasks, nodes) : product(nodes, tasks_per_node);
}

Count Demand::tasks_in_least_cpus(Count nodes) const {
    return product(nodes, cpus_per_node) / cpus_per_task;
}

}  // namespace slurmgate
