// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/narrowing_options.hpp"

#include "common/job/canonical.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

// Of the counts of nodes.
constexpr std::size_t most_offered = 4;

// Gives the GPUs of each spelling that names no type this one.
void name_gpu_type(Job& job, const std::string& type) {
    for (const auto list : gres_lists) {
        for (auto& gres : job.*list) {
            if (gres.is_gpu() && gres.type.empty()) gres.type = type;
        }
    }
}

// The placement's own count of nodes, and a few others that take the tasks evenly.
std::vector<Count> node_counts_to_offer(const Placements& placements, const Placement& placement) {
    constexpr Count most_tried = 64;
    std::vector<Count> counts;
    if (placement.nodes > 1 || placements.demand().may_add_gpu_tasks)
        counts.push_back(placement.nodes);
    const Count tasks = placements.demand().tasks;
    const Count least = std::max<Count>(placements.usable(placement.group).least_nodes, 2);
    const Count most = std::min({placements.most_nodes(), tasks, least + most_tried});
    for (Count nodes = least; nodes <= most && counts.size() < most_offered; ++nodes) {
        if (tasks % nodes == 0 && nodes != placement.nodes) counts.push_back(nodes);
    }
    return counts;
}

// The nodes of a placement that mixes several kinds, or "".
std::string mixed_nodes(const Job& job, const Placements& placements, const NodeGroup* group,
                        Count nodes) {
    const auto parts = placements.choose(group, nodes);
    if (parts.size() == 1) return {};
    Names names;
    for (const auto& [use, count] : parts) {
        Names there;
        std::ranges::set_difference(use->group()->names, job.exclude.names(),
                                    std::back_inserter(there));
        there.resize(std::min<Count>(there.size(), count));
        names.insert(names.end(), there.begin(), there.end());
    }
    return fold_hosts(names);
}

}  // namespace

std::vector<NarrowingOption> narrowing_options(const Job& job, const Placements& placements,
                                               const Placement& placement) {
    const Demand& demand = placements.demand();
    std::vector<NarrowingOption> options;
    if (demand.has_gpus && gpu_type(job).empty()) {
        for (const auto& type : gpu_types_under(placement, placements)) {
            options.push_back({fmt::format("a type to the GPUs, such as {}", type),
                               [type](Job& edited) { name_gpu_type(edited, type); }});
        }
    }
    if (demand.may_miscount_cpus) {
        const Count nodes = std::max(placement.nodes, demand.min_nodes);
        const Count tasks =
            std::max(demand.tasks_per_node, divide_rounding_up(demand.tasks, nodes));
        const Size memory{
            product(demand.mem_per_cpu.mebibytes, product(tasks, demand.cpus_per_task))};
        options.push_back({fmt::format("--mem={}M{}", memory.mebibytes,
                                       job.mem_per_cpu ? " in place of --mem-per-cpu" : ""),
                           [memory](Job& edited) {
                               edited.mem = memory;
                               edited.mem_per_cpu.reset();
                           }});
    }
    if (demand.spreads_over_sockets)
        options.push_back({"--distribution=block:block",
                           [](Job& edited) { edited.distribution = "block:block"; }});
    // Slurm refuses a job that names more nodes than it has `--gpus`.
    const Count most_named =
        demand.gpus_per_job > 0 ? demand.gpus_per_job : placements.most_nodes();
    for (const Count nodes :
         job.ntasks_per_node ? std::vector<Count>() : node_counts_to_offer(placements, placement)) {
        if (nodes > most_named) continue;
        const Count tasks = divide_rounding_up(demand.tasks_on(nodes), nodes);
        options.push_back(
            {fmt::format("--nodes={} --ntasks-per-node={}", nodes, tasks), [=](Job& edited) {
                 edited.min_nodes = edited.max_nodes = nodes;
                 edited.ntasks_per_node = tasks;
             }});
    }
    const Count fewest = placements.usable(placement.group).least_nodes;
    const Count most =
        job.max_nodes > job.min_nodes ? std::min(placements.most_nodes(), most_named) : 0;
    // Slurm deals out the tasks more evenly if it has no range to choose from.
    for (Count nodes = fewest; nodes <= most && nodes < fewest + most_offered; ++nodes) {
        options.push_back({fmt::format("--nodes={}", nodes),
                           [=](Job& edited) { edited.min_nodes = edited.max_nodes = nodes; }});
    }
    // One count for all nodes also keeps Slurm from handing out more than the job asked for.
    const Count nodes = placement.nodes;
    if (nodes > 1 && job.gres.empty() && job.tres_per_job.size() == 1 &&
        job.tres_per_job.front().is_gpu()) {
        Gres each = job.tres_per_job.front();
        each.count = divide_rounding_up(each.count, nodes);
        options.push_back(
            {fmt::format("--nodes={} --gres={} in place of --gpus", nodes, to_text(each)),
             [=](Job& edited) {
                 edited.min_nodes = edited.max_nodes = nodes;
                 edited.tres_per_job.clear();
                 edited.gres = {each};
             }});
    }
    const auto& smallest = placements.usable().front();
    if (const auto list = mixed_nodes(job, placements, smallest.use.group(), smallest.least_nodes);
        !list.empty() && job.nodelist.text().empty())
        options.push_back({"--nodelist=" + list, [list](Job& edited) { edited.nodelist = list; }});
    return options;
}

}  // namespace slurmgate
