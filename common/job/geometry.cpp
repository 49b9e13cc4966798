// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/geometry.hpp"

#include <array>
#include <limits>

namespace slurmgate {
namespace {

std::array<const GresList*, 4> gres_spellings(const Job& job) {
    return {&job.gres, &job.tres_per_job, &job.tres_per_socket, &job.tres_per_task};
}

Count gpus_on_every_node(const Job& job) {
    return std::max(gpu_count(job.gres),
                    product(gpu_count(job.tres_per_socket), job.sockets_per_node.value_or(1)));
}

Count gpus_apart_from_tasks(const Job& job) {
    return std::max(gpu_count(job.tres_per_job), product(gpus_on_every_node(job), node_count(job)));
}

// The indexes in one item of `--array`: "7", "1-100" or "0-15:4".
Count index_count(const std::string& item) {
    const auto numbers = split(item, "-:");
    const auto number = [&](std::size_t at, Count otherwise) {
        return at < numbers.size() ? parse_count(numbers[at]).value_or(otherwise) : otherwise;
    };
    const Count first = number(0, 0);
    const Count last = std::min<Count>(number(1, first), std::numeric_limits<std::uint32_t>::max());
    return last < first ? 1 : (last - first) / std::max<Count>(number(2, 1), 1) + 1;
}

}  // namespace

Count node_count(const Job& job) {
    Count nodes = std::max<Count>(job.min_nodes.value_or(1), 1);
    if (job.ntasks && job.ntasks_per_node.value_or(0) > 0) {
        nodes = std::max(nodes, divide_rounding_up(*job.ntasks, *job.ntasks_per_node));
    }
    if (const Count on_each = gpu_count(job.gres); on_each > 0) {
        nodes = std::max(nodes, gpu_count(job.tres_per_job) / on_each);
    }
    return nodes;
}

Count nodes_taken_of_list(const Job& job) {
    const Count listed = job.nodelist.names().size();
    return job.max_nodes ? std::min(listed, node_count(job)) : listed;
}

Count task_count(const Job& job) {
    if (job.ntasks) return *job.ntasks;
    const Count per_node = std::max(
        {job.ntasks_per_node.value_or(1), Count{1},
         job.sockets_per_node ? product(*job.sockets_per_node, job.ntasks_per_socket.value_or(0))
                              : 0});
    return std::max(product(node_count(job), per_node),
                    product(gpus_apart_from_tasks(job), job.ntasks_per_gpu.value_or(0)));
}

bool has_tasks_of_its_nodes(const Job& job) {
    return job.ntasks_per_node && job.ntasks == product(node_count(job), *job.ntasks_per_node);
}

Count requested_cores(const Job& job) {
    const Count nodes = node_count(job);
    const Count tasks = job.overcommit ? nodes : std::max(task_count(job), nodes);
    // Slurm keeps room for --ntasks-per-node on every node, even if there are too few tasks.
    const Count places = job.overcommit || tasks < 2
                             ? tasks
                             : std::max(tasks, product(nodes, job.ntasks_per_node.value_or(1)));
    return std::max({job.min_cores.value_or(1), product(places, job.cpus_per_task.value_or(1)),
                     product(nodes, job.mincpus.value_or(1)),
                     product(requested_gpus(job), job.cpus_per_gpu.value_or(0))});
}

Count requested_gpus(const Job& job) {
    const Count for_tasks = job.ntasks && job.ntasks_per_gpu.value_or(0) > 0
                                ? divide_rounding_up(*job.ntasks, *job.ntasks_per_gpu)
                                : 0;
    return std::max({gpus_apart_from_tasks(job), for_tasks,
                     product(gpu_count(job.tres_per_task), task_count(job))});
}

bool is_exclusive(const Job& job) {
    return job.sharing == Sharing::exclusive || job.core_spec || job.thread_spec;
}

bool prefers_most_nodes(const Job& job) {
    return !job.use_min_nodes && (job.max_nodes || job.spread_job);
}

std::string gpu_type(const Job& job) {
    for (const auto* list : gres_spellings(job)) {
        for (const auto& gres : *list) {
            if (gres.is_gpu() && !gres.type.empty()) return gres.type;
        }
    }
    return {};
}

bool mentions_gpus(const Job& job) {
    for (const auto* list : gres_spellings(job)) {
        for (const auto& gres : *list) {
            if (gres.is_gpu()) return true;
        }
    }
    return job.ntasks_per_gpu.has_value();
}

std::optional<std::string> too_many_listed_nodes(const Job& job, const std::vector<Job>& earlier) {
    constexpr std::size_t most = 2 * max_hostlist_size;
    const auto listed = [](const Job& one) {
        return one.nodelist.names().size() + one.exclude.names().size();
    };
    std::size_t count = listed(job);
    for (const auto& one : earlier) count += listed(one);
    if (count <= most) return std::nullopt;
    return fmt::format("the job is over the listed node limit of {} names in all its components",
                       most);
}

Count array_size(const Job& job) {
    if (job.array.empty()) return 1;
    Count size = 0;
    for (const auto& item : split(job.array.substr(0, job.array.find('%')), ",[]")) {
        size += index_count(item);
    }
    return std::max<Count>(size, 1);
}

}  // namespace slurmgate
