// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/node_fit.hpp"

#include <limits>

#include "common/job/constraint.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

constexpr Count unbounded = std::numeric_limits<Count>::max();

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

// For a type that the partition lacks, which may be mistyped.
std::string other_types(const Gres& wanted, const PartitionFacts& partition) {
    Names types;
    for (const auto& group : partition.nodes) {
        for (const auto& gres : group.gres) {
            if (gres.name == wanted.name && !gres.type.empty()) add_once(types, gres.type);
        }
    }
    if (wanted.type.empty() || types.empty() || contains(types, wanted.type)) return {};
    const std::string guess = closest(wanted.type, types);
    return fmt::format(" (its types are {}{})", join(types),
                       guess.empty() ? "" : "; did you mean " + guess + "?");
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
                gres.count, [&](const NodeGroup& group) { return count_on(group, gres); },
                [&](Count count) {
                    return to_text(Gres{gres.name, gres.type, count});
                },
                other_types(gres, partition));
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
        if (std::erase_if(groups_, [&](const auto* group) { return !suits(*group); }) > 0)
            subject_ = "the nodes that would otherwise do";
    }

    template <class Offer, class Say>
    void need(Count wanted, Offer offer, Say say, const std::string& others = "") {
        keep([&](const NodeGroup& group) { return offer(group) >= wanted; },
             [&] {
                 Count most = 0;
                 for (const auto* group : groups_) most = std::max<Count>(most, offer(*group));
                 if (most == 0)
                     return fmt::format("the job needs {} on each node, and {} have none{}",
                                        say(wanted), subject_, others);
                 return fmt::format("the job needs {} on each node, and {} have {} at most",
                                    say(wanted), subject_, say(most));
             });
    }

    std::vector<const NodeGroup*> groups_;
    std::string_view subject_ = "its nodes";
    std::string obstacle_;
};

// The cores of one node that the job's tasks can fill.
Count usable_cores(const Job& job, const NodeGroup& group) {
    Count cores = group.cores;
    if (job.mem_per_cpu > Size{0})
        cores = std::min(cores, group.memory.mebibytes / job.mem_per_cpu->mebibytes);
    return std::max<Count>(cores, 1);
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

std::string required_nodes_obstacle(const Job& job, const Placements& placements) {
    const Names& required = job.nodelist.names();
    if (required.empty()) return {};
    Count found = 0;
    for (const auto& group : placements.partition().nodes)
        found += count_common(required, group.names);
    if (found < nodes_taken_of_list(job))
        return fmt::format("it does not have all of the nodes {}", job.nodelist.text());
    if (!placements.is_possible()) return {};
    Count usable = 0;
    for (const auto& one : placements.usable())
        usable += count_common(required, one.use.group()->names);
    if (usable >= nodes_taken_of_list(job)) return {};
    return fmt::format("not all of the nodes {} have what the job needs on each node",
                       job.nodelist.text());
}

std::string capacity_obstacle(const Job& job, const PartitionFacts& partition,
                              const Candidates& candidates) {
    const Names& excluded = job.exclude.names();
    std::vector<std::pair<const NodeGroup*, Count>> nodes;
    Count available = 0;
    for (const auto* group : candidates.groups()) {
        nodes.emplace_back(group, group->names.size() - count_common(excluded, group->names));
        available += nodes.back().second;
    }
    if (available < node_count(job)) {
        return fmt::format("the job needs {}, and it has {} that would do{}",
                           counted(node_count(job), "node"), available,
                           excluded.empty() ? "" : ", as the job stays off " + job.exclude.text());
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

// Memory for each GPU does not count for MaxMemPerNode, so such a job seems to ask for all.
bool seems_to_take_all_memory(const PartitionFacts& partition, const Demand& demand) {
    return demand.takes_all_memory ||
           (demand.mem_per_gpu > Size() && partition.default_mem_per_node <= Size() &&
            partition.default_mem_per_cpu <= Size());
}

// Slurm's own estimate of a node's CPUs decides, and not what it would allocate. In place of memory
// for each GPU it takes the default of a job without GPUs.
std::string memory_maximum_obstacle(const Job& job, const PartitionFacts& partition,
                                    const Demand& demand) {
    if (!partition.max_mem_per_node) return {};
    const NodeGroup* first = partition.nodes.empty() ? nullptr : &partition.nodes.front();
    const Count tasks = std::max<Count>(
        job.ntasks_per_node.value_or(1),
        job.ntasks && job.max_nodes ? divide_rounding_up(*job.ntasks, *job.max_nodes) : 1);
    const Count cpus =
        demand.takes_whole_nodes && first != nullptr
            ? first->cores
            : std::max(product(tasks, demand.cpus_per_task), job.mincpus.value_or(1));
    const bool looks_like_all = seems_to_take_all_memory(partition, demand);
    const bool takes_default = demand.mem_per_gpu > Size();
    const Size per_node =
        takes_default ? partition.default_mem_per_node.value_or(Size()) : demand.mem_per_node;
    const Size per_cpu =
        takes_default ? partition.default_mem_per_cpu.value_or(Size()) : demand.mem_per_cpu;
    const Size memory = looks_like_all && first != nullptr
                            ? first->memory
                            : std::max(per_node, Size{product(per_cpu.mebibytes, cpus)});
    if (memory <= *partition.max_mem_per_node) return {};
    return fmt::format("it gives {} of memory on a node at most, and {} {}",
                       to_text(*partition.max_mem_per_node),
                       (looks_like_all || takes_default) && !job.mem ? "without --mem Slurm counts"
                                                                     : "the job needs",
                       to_text(memory));
}

// For what only the whole model sees: threads, defaults, and tasks that do not divide a node.
std::string placement_obstacle(const Placements& placements) {
    if (!placements.scarce_feature().empty())
        return fmt::format(
            "too few of its nodes with the feature {} could hold their part of the job",
            placements.scarce_feature());
    const auto& largest = placements.usable().back().use;
    if (const Count tasks = placements.demand().tasks;
        largest.group() != nullptr && tasks > 0 && placements.usable().back().least_nodes > tasks)
        return fmt::format("the job's GPUs need {}, and it has only {} to put on them",
                           counted(placements.usable().back().least_nodes, "node"),
                           counted(tasks, "task"));
    if (largest.group() != nullptr) {
        return fmt::format("a node holds {} of the job at most, so the job needs {}",
                           counted(largest.most_tasks(), "task"),
                           counted(placements.usable().back().least_nodes, "node"));
    }
    const NodeUse first(placements.demand(), &placements.partition().nodes.front());
    const Count cpus = first.cpus(1, first.gpus_for(1));
    return fmt::format(
        "with Slurm's defaults the job needs {} and {} of memory on each node, which none of its "
        "nodes gives",
        counted(cpus, "core"), to_text(first.memory(cpus, first.gpus_for(1))));
}

}  // namespace

std::string node_obstacle(const Job& job, const PartitionFacts& partition, Facts& facts) {
    const NodeRange allowed = nodes_allowed(job, partition, facts);
    const Count nodes = std::max(node_count(job), nodes_for_constraint(job));
    if (job.max_nodes && nodes > node_count(job) && nodes > job.max_nodes)
        return fmt::format("the job's constraint needs {}, which is above its --nodes",
                           counted(nodes, "node"));
    if (const Count most =
            std::min(allowed.most.value_or(unbounded), partition.node_count.value_or(unbounded));
        nodes > most) {
        return fmt::format("the job needs {}, and it gives {} at most", counted(nodes, "node"),
                           most);
    }
    if (job.max_nodes && *job.max_nodes < allowed.least) {
        return fmt::format("it is for jobs of {} or more", counted(allowed.least, "node"));
    }
    // Slurm would keep such a job waiting for ever.
    if (allowed.most && job.max_nodes > allowed.most) {
        return fmt::format("it gives {} at most, and the job's range of nodes goes up to {}",
                           counted(*allowed.most, "node"), *job.max_nodes);
    }
    const auto known = placements_in(job, partition, facts);
    const Placements& placements = *known;
    if (auto obstacle = memory_maximum_obstacle(job, partition, placements.demand());
        !obstacle.empty())
        return obstacle;
    if (partition.nodes.empty()) return {};
    if (auto obstacle = required_nodes_obstacle(job, placements); !obstacle.empty())
        return obstacle;
    if (placements.is_possible()) return {};
    // The plainest reason first.
    const Candidates candidates(job, partition);
    if (candidates.groups().empty()) return candidates.obstacle();
    auto obstacle = capacity_obstacle(job, partition, candidates);
    if (!obstacle.empty()) return obstacle;
    return placements.cure().empty() ? placement_obstacle(placements)
                                     : "this release of Slurm would pick too few CPUs for the "
                                       "job's tasks, and never start it";
}

std::string_view node_advice(const Job& job, const PartitionFacts& partition, Facts& facts) {
    if (job.max_nodes && *job.max_nodes < nodes_allowed(job, partition, facts).least)
        return "raise --nodes";
    const auto placements = placements_in(job, partition, facts);
    const Demand& demand = placements->demand();
    if (!job.mem && (demand.takes_all_memory || demand.mem_per_gpu > Size()) &&
        !memory_maximum_obstacle(job, partition, demand).empty())
        return job.mem_per_gpu ? "use --mem in place of --mem-per-gpu" : "add --mem";
    return placements->cure();
}

}  // namespace slurmgate
