// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/footprint.hpp"

#include <limits>

#include "common/job/constraint.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

constexpr Count unbounded = std::numeric_limits<Count>::max();

bool takes_whole_nodes(const Job& job, const PartitionFacts& partition) {
    return partition.whole_nodes || is_exclusive(job) || job.mem == Size{0} ||
           job.mem_per_cpu == Size{0};
}

Count least_cores_per_node(const Job& job) {
    // With a task count, `--ntasks-per-node` is only a maximum.
    const Count tasks = job.ntasks || job.overcommit ? 1 : job.ntasks_per_node.value_or(1);
    return std::max({product(tasks, job.cpus_per_task.value_or(1)), job.mincpus.value_or(1),
                     product(gpu_count(job.gres), job.cpus_per_gpu.value_or(0))});
}

Size least_memory_per_node(const Job& job) {
    if (job.mem_per_cpu) return {product(job.mem_per_cpu->mebibytes, least_cores_per_node(job))};
    if (job.mem_per_gpu > Size{})
        return {product(job.mem_per_gpu->mebibytes, std::max<Count>(gpu_count(job.gres), 1))};
    return job.mem.value_or(Size{});
}

Count on_node(const NodeGroup& group, const Gres& wanted) {
    Count count = 0;
    for (const auto& gres : group.gres) {
        if (gres.name == wanted.name && (wanted.type.empty() || gres.type == wanted.type))
            count += gres.count;
    }
    return count;
}

// What every node of the job needs of generic resources.
GresList gres_per_node(const Job& job) {
    GresList needs = job.gres;
    for (const auto* list : {&job.tres_per_socket, &job.tres_per_task, &job.tres_per_job}) {
        for (Gres gres : *list) {
            if (list == &job.tres_per_job) gres.count = std::min<Count>(gres.count, 1);
            if (gres.is_gpu()) needs.push_back(std::move(gres));
        }
    }
    return needs;
}

// Nodes that could be part of the job. Each need narrows them, until one leaves none.
class Candidates {
  public:
    Candidates(const Job& job, const PartitionFacts& partition) {
        for (const auto& group : partition.nodes) groups_.push_back(&group);
        if (!job.constraint.empty()) {
            keep(
                [&](const NodeGroup& group) {
                    return could_satisfy(group.features, job.constraint);
                },
                [&] {
                    return fmt::format("none of its nodes has the features {}", job.constraint);
                });
        }
        for (const auto& gres : gres_per_node(job)) {
            need(
                gres.count, [&](const NodeGroup& group) { return on_node(group, gres); },
                [&](Count count) {
                    return to_text(Gres{gres.name, gres.type, count});
                });
        }
        need(
            least_cores_per_node(job), [](const NodeGroup& group) { return group.cores; },
            [](Count count) { return counted(count, "core"); });
        need(
            least_memory_per_node(job).mebibytes,
            [](const NodeGroup& group) { return group.memory.mebibytes; },
            [](Count count) { return to_text(Size{count}) + " of memory"; });
    }

    const std::vector<const NodeGroup*>& groups() const { return groups_; }
    const std::string& obstacle() const { return obstacle_; }

  private:
    template <class Suits, class Explain>
    void keep(Suits suits, Explain explain) {
        if (groups_.empty()) return;
        if (std::none_of(groups_.begin(), groups_.end(),
                         [&](const auto* group) { return suits(*group); })) {
            obstacle_ = explain();
        }
        std::erase_if(groups_, [&](const auto* group) { return !suits(*group); });
    }

    template <class Offer, class Say>
    void need(Count wanted, Offer offer, Say say) {
        keep([&](const NodeGroup& group) { return offer(group) >= wanted; },
             [&] {
                 Count most = 0;
                 for (const auto* group : groups_) most = std::max<Count>(most, offer(*group));
                 if (most == 0)
                     return fmt::format("the job needs {} on each node, and its nodes have none",
                                        say(wanted));
                 return fmt::format("the job needs {} on each node, and its nodes have {} at most",
                                    say(wanted), say(most));
             });
    }

    std::vector<const NodeGroup*> groups_;
    std::string obstacle_;
};

// The cores of one node that the job's tasks can fill.
Count usable_cores(const Job& job, const NodeGroup& group) {
    Count cores = group.cores;
    if (job.mem_per_cpu > Size{0})
        cores = std::min(cores, group.memory.mebibytes / job.mem_per_cpu->mebibytes);
    return std::max<Count>(cores, 1);
}

// Both are sorted. The work follows the shorter one, so a long list of the user's costs little.
Count count_among(const Names& some, const Names& others) {
    if (some.size() > others.size()) return count_among(others, some);
    return static_cast<Count>(std::count_if(some.begin(), some.end(), [&](const auto& name) {
        return std::binary_search(others.begin(), others.end(), name);
    }));
}

// The sum of `offer` over the best `most_nodes` of the nodes.
template <class Offer>
Count best_total(std::vector<std::pair<const NodeGroup*, Count>> nodes, Count most_nodes,
                 Offer offer) {
    std::sort(nodes.begin(), nodes.end(), [&](const auto& left, const auto& right) {
        return offer(*left.first) > offer(*right.first);
    });
    Count total = 0;
    for (const auto& [group, count] : nodes) {
        const Count taken = std::min(count, most_nodes);
        total += taken * offer(*group);
        most_nodes -= taken;
    }
    return total;
}

std::string required_nodes_obstacle(const Job& job, const PartitionFacts& partition) {
    const Names& required = job.nodelist.names();
    Count found = 0;
    for (const auto& group : partition.nodes) found += count_among(required, group.names);
    // Newer releases pick from a list that is longer than the node count.
    if (found >= std::min<Count>(required.size(), job.max_nodes.value_or(unbounded))) return {};
    return fmt::format("it does not have all of the nodes {}", job.nodelist.text());
}

std::string capacity_obstacle(const Job& job, const PartitionFacts& partition,
                              const Candidates& candidates) {
    const Names& excluded = job.exclude.names();
    std::vector<std::pair<const NodeGroup*, Count>> nodes;
    Count available = 0;
    for (const auto* group : candidates.groups()) {
        nodes.emplace_back(group, group->names.size() - count_among(excluded, group->names));
        available += nodes.back().second;
    }
    if (available < node_count(job)) {
        return fmt::format("the job needs {}, and it has {} that would do",
                           counted(node_count(job), "node"), available);
    }
    const Count most_nodes =
        std::min(job.max_nodes.value_or(unbounded), partition.max_nodes.value_or(unbounded));
    const auto where = most_nodes < available ? " on " + counted(most_nodes, "node") : "";
    const Count cores = best_total(
        nodes, most_nodes, [&](const NodeGroup& group) { return usable_cores(job, group); });
    if (cores < requested_cores(job)) {
        return fmt::format("the job needs {}, and it has {}{}{}",
                           counted(requested_cores(job), "core"), cores, where,
                           job.mem_per_cpu ? " with " + to_text(*job.mem_per_cpu) + " each" : "");
    }
    const Count gpus = best_total(nodes, most_nodes,
                                  [&](const NodeGroup& group) { return gpu_count(group.gres); });
    if (gpus < requested_gpus(job)) {
        return fmt::format("the job needs {}, and it has {}{}", counted(requested_gpus(job), "GPU"),
                           gpus, where);
    }
    return {};
}

Size asked_per_node(const Job& job, std::optional<Size> per_core) {
    if (job.mem) return *job.mem;
    if (job.mem_per_gpu > Size{}) return {product(job.mem_per_gpu->mebibytes, gpus_per_node(job))};
    const Count cores = divide_rounding_up(requested_cores(job), node_count(job));
    return {product(per_core.value_or(Size{}).mebibytes, cores)};
}

Size memory_in(const Job& job, const PartitionFacts& partition) {
    const bool silent = !job.mem && !job.mem_per_cpu && job.mem_per_gpu <= Size{};
    const Size asked =
        silent && partition.default_mem_per_node
            ? *partition.default_mem_per_node
            : asked_per_node(job, silent ? partition.default_mem_per_cpu : job.mem_per_cpu);
    if (!takes_whole_nodes(job, partition)) return asked;
    std::optional<Size> smallest;
    const Candidates candidates(job, partition);
    for (const auto* group : candidates.groups())
        smallest = std::min(smallest.value_or(group->memory), group->memory);
    return std::max(asked, smallest.value_or(asked));
}

}  // namespace

Count cores_in(const Job& job, const PartitionFacts& partition) {
    const Count asked = requested_cores(job);
    if (!takes_whole_nodes(job, partition)) return asked;
    const Candidates candidates(job, partition);
    const Names& required = job.nodelist.names();
    Count fewest = candidates.groups().empty() ? asked : unbounded;
    Count named = 0;
    for (const auto* group : candidates.groups()) {
        const Count nodes =
            std::max(node_count(job), divide_rounding_up(asked, usable_cores(job, *group)));
        fewest = std::min(fewest, product(nodes, group->cores));
        named += count_among(required, group->names) * group->cores;
    }
    return required.size() <= job.max_nodes.value_or(unbounded) ? std::max(fewest, named) : fewest;
}

Count job_cores(const Job& job, Facts& facts) {
    Count cores = requested_cores(job);
    for (const auto* partition : partitions_of(job, facts))
        cores = std::max(cores, cores_in(job, *partition));
    return cores;
}

Count most_nodes(const Job& job, Facts& facts) {
    const Count least = node_count(job);
    if (job.max_nodes <= least) return least;
    const auto partitions = partitions_of(job, facts);
    Count most = partitions.empty() ? unbounded : least;
    for (const auto* partition : partitions) {
        most = std::max(most, std::min(partition->max_nodes.value_or(unbounded),
                                       partition->node_count.value_or(unbounded)));
    }
    return std::min(most, *job.max_nodes);
}

bool is_exclusive(const Job& job) {
    return job.sharing == Sharing::exclusive || job.core_spec || job.thread_spec;
}

AllocatedResources allocated_in(const Job& job, const PartitionFacts& partition) {
    const AllocatedResources asked{requested_cores(job), requested_gpus(job)};
    if (!partition.whole_nodes && !is_exclusive(job)) return asked;
    std::optional<Count> fewest_gpus;
    const Candidates candidates(job, partition);
    for (const auto* group : candidates.groups())
        fewest_gpus = std::min(fewest_gpus.value_or(unbounded), gpu_count(group->gres));
    return {cores_in(job, partition),
            std::max(asked.gpus, product(fewest_gpus.value_or(0), node_count(job)))};
}

Size mem_per_node(const Job& job, Facts& facts) {
    Size memory = asked_per_node(job, job.mem_per_cpu);
    for (const auto* partition : partitions_of(job, facts))
        memory = std::max(memory, memory_in(job, *partition));
    return memory;
}

JobSize size_of(const Job& job, Facts& facts) {
    const Count nodes = node_count(job);
    const Size memory = mem_per_node(job, facts);
    const Count cores = job_cores(job, facts);
    const auto gpus = [&](Count count) {
        return count > 0 ? GresList{{"gpu", gpu_type(job), count}} : GresList();
    };
    return {nodes,
            {cores, Size{product(memory.mebibytes, nodes)}, gpus(requested_gpus(job))},
            {divide_rounding_up(cores, nodes), memory, gpus(gpus_per_node(job))}};
}

JobSize size_in(const Job& job, const PartitionFacts& partition, Facts& facts) {
    Job there = job;
    there.partitions = {partition.name};
    return size_of(there, facts);
}

std::string node_obstacle(const Job& job, const PartitionFacts& partition, Facts& facts) {
    const NodeRange allowed = nodes_allowed(job, partition, facts);
    const Count nodes = node_count(job);
    if (const Count most =
            std::min(allowed.most.value_or(unbounded), partition.node_count.value_or(unbounded));
        nodes > most) {
        return fmt::format("the job needs {}, and it gives {} at most", counted(nodes, "node"),
                           most);
    }
    if (job.max_nodes && *job.max_nodes < allowed.least) {
        return fmt::format("it is for jobs of {} or more", counted(allowed.least, "node"));
    }
    if (partition.nodes.empty()) return {};
    if (auto obstacle = required_nodes_obstacle(job, partition); !obstacle.empty()) return obstacle;
    const Candidates candidates(job, partition);
    return candidates.groups().empty() ? candidates.obstacle()
                                       : capacity_obstacle(job, partition, candidates);
}

}  // namespace slurmgate
