// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/placements.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "common/job/constraint.hpp"
#include "common/job/geometry.hpp"
#include "common/job/stalls.hpp"

namespace slurmgate {
namespace {

constexpr Count no_node_limit = std::numeric_limits<std::uint32_t>::max();

const Selection& selection_of(Facts& facts) {
    static const Selection usual;
    const Layout* layout = facts.layout();
    return layout != nullptr ? layout->selection : usual;
}

// Of whole nodes Slurm may count only the CPUs, although a task's must be on one node.
bool counts_only_cpus(const Demand& demand) {
    return demand.takes_whole_nodes && demand.tasks_per_node == 0 && demand.gres_per_task.empty() &&
           !demand.gpus_limit_tasks;
}

auto size_by(Placements::Measure measure, const Placements::Usable& usable) {
    using enum Placements::Measure;
    const NodeGroup& group = *usable.use.group();
    const Count all_gpus = gpu_count(group.gres);
    const Count first = measure == gpus ? all_gpus : measure == memory ? group.memory.mebibytes : 0;
    return std::tuple(first, group.cores, all_gpus, group.memory);
}

// Slurm tries `--prefer` in place of `--constraint`, and then falls back.
bool has_features(const NodeGroup& group, const Job& job) {
    return job.constraint.empty() || could_satisfy(group.features, job.constraint) ||
           (!job.prefer.empty() && could_satisfy(group.features, job.prefer));
}

std::string find_scarce_feature(const Job& job, const std::vector<Placements::Usable>& usable) {
    if (job.constraint.empty() || !job.prefer.empty() || usable.empty()) return {};
    for (const auto& counted : feature_counts(job.constraint)) {
        Count nodes = 0;
        for (const auto& one : usable)
            nodes += contains(one.use.group()->features, counted.feature) ? one.count : 0;
        if (nodes < counted.nodes) return counted.feature;
    }
    return {};
}

}  // namespace

Placements::Placements(const Job& job, const PartitionFacts& partition, Facts& facts)
    : partition_(partition),
      allowed_(nodes_allowed(job, partition, facts)),
      demand_(job, partition, selection_of(facts), facts.release()) {
    find_usable(job);
    scarce_feature_ = find_scarce_feature(job, usable_);
    lacks_nodes_ = usable_.empty() && !partition.nodes.empty();
    if (usable_.empty())
        usable_.push_back(
            {NodeUse(demand_, nullptr), partition.node_count.value_or(no_node_limit)});
    const bool keeps_tasks_whole = !counts_only_cpus(demand_);
    const Count limit = node_limit();
    for (auto& usable : usable_) {
        const NodeGroup* group = usable.use.group();
        usable.least_nodes = nodes_to_hold(group, keeps_tasks_whole);
        if (usable.least_nodes > limit && limit >= std::max(demand_.min_nodes, allowed_.least) &&
            holds_job(choose(group, limit), limit, keeps_tasks_whole))
            usable.least_nodes = limit;
        usable.least_nodes = std::max(usable.least_nodes, nodes_to_count_cpus(usable.use, true));
    }
    const Count least = std::max(demand_.min_nodes, allowed_.least);
    cure_ =
        cure_for_stall(job, demand_, usable_,
                       demand_.takes_most_nodes ? std::max(least, limit) : least, facts.release());
}

const Placements::Usable& Placements::usable(const NodeGroup* group) const {
    const auto found =
        std::ranges::find(usable_, group, [](const Usable& one) { return one.use.group(); });
    return found != usable_.end() ? *found : usable_.front();
}

void Placements::find_usable(const Job& job) {
    const Names& listed = job.nodelist.names();
    const bool is_choice = listed.size() > nodes_taken_of_list(job);
    for (const auto& group : partition_.nodes) {
        if (!has_features(group, job)) continue;
        const NodeUse use(demand_, &group);
        const Count named = count_common(listed, group.names);
        const Count count =
            is_choice ? named : group.names.size() - count_common(job.exclude.names(), group.names);
        if (use.most_tasks() > 0 && count > 0)
            usable_.push_back({use, count, is_choice ? 0 : std::min(named, count)});
    }
    if (usable_.size() > 1)
        std::ranges::stable_sort(usable_, {},
                                 [](const Usable& one) { return size_by(Measure::cores, one); });
}

std::vector<Placements::Part> Placements::take(const Usable& first, const Usable& next, Count nodes,
                                               Measure measure) const {
    if (usable_.size() == 1) return {{&first.use, std::max(nodes, first.required)}};
    std::vector<const Usable*> order;
    order.reserve(usable_.size());
    Count left = nodes;
    for (const auto& usable : usable_) {
        order.push_back(&usable);
        left -= std::min(left, usable.required);
    }
    if (measure != Measure::cores)
        std::ranges::stable_sort(order, {},
                                 [&](const Usable* one) { return size_by(measure, *one); });
    std::reverse(order.begin(), std::ranges::find(order, &next) + 1);
    const Count of_first = left > 0 && first.required == 0 ? 1 : 0;
    left -= of_first;
    std::vector<Part> parts;
    for (const Usable* usable : order) {
        const Count certain = usable->required + (usable == &first ? of_first : 0);
        const Count chosen = std::min(left, usable->count - certain);
        left -= chosen;
        if (certain + chosen > 0)
            parts.insert(usable == &first ? parts.begin() : parts.end(),
                         {&usable->use, certain + chosen});
    }
    // A job that is too large for the partition is sized as if there were more of its nodes.
    if (parts.empty()) parts.push_back({&first.use, 0});
    parts.front().count += left;
    return parts;
}

std::vector<Placements::Part> Placements::choose(const NodeGroup* group, Count nodes,
                                                 Measure measure) const {
    const Usable& first = usable(group);
    auto parts = take(first, first, nodes, measure);
    const bool keeps_tasks_whole = !counts_only_cpus(demand_);
    if (usable_.size() == 1 || holds_job(parts, nodes, keeps_tasks_whole)) return parts;
    for (const auto& other : usable_) {
        if (auto mixed = take(first, other, nodes); holds_job(mixed, nodes, keeps_tasks_whole))
            return mixed;
    }
    return parts;
}

bool Placements::holds_job(const std::vector<Part>& parts, Count nodes,
                           bool keeps_tasks_whole) const {
    Count for_tasks = 0;
    Count tasks = 0;
    Count cpus = 0;
    Count gpus = 0;
    for (const auto& [use, count] : parts) {
        tasks += product(count, use->most_tasks());
        for_tasks += product(count, use->usable_cpus());
        gpus += product(count, use->most_gpus());
        cpus += product(count, use->group() != nullptr ? use->group()->cores : no_node_limit);
    }
    for (const auto& gres : demand_.gres_per_job) {
        Count there = 0;
        for (const auto& [use, count] : parts)
            there += use->group() != nullptr ? product(count, count_on(*use->group(), gres))
                                             : gres.count;
        if (there < gres.count) return false;
    }
    const Count wanted = demand_.tasks_on(nodes);
    const bool holds_tasks =
        keeps_tasks_whole ? tasks >= wanted : for_tasks >= product(wanted, demand_.cpus_per_task);
    return holds_tasks && cpus >= demand_.cpus_in_all && gpus >= demand_.gpus_per_job;
}

Count Placements::nodes_to_hold(const NodeGroup* group, bool keeps_tasks_whole) const {
    Count too_few = std::max(demand_.min_nodes, allowed_.least);
    const Usable& first = usable(group);
    const auto holds = [&](Count nodes) {
        return holds_job(take(first, first, nodes), nodes, keeps_tasks_whole);
    };
    if (holds(too_few)) return too_few;
    Count enough = std::max({too_few + 1, demand_.tasks, demand_.cpus_in_all});
    for (const auto& gres : demand_.gres_per_job) enough = std::max(enough, gres.count);
    while (enough - too_few > 1) {
        const Count middle = std::midpoint(too_few, enough);
        (holds(middle) ? enough : too_few) = middle;
    }
    return enough;
}

Count Placements::nodes_to_count_cpus(const NodeUse& use, bool is_idle) const {
    return demand_.cpus_to_count > 0
               ? divide_rounding_up(demand_.cpus_to_count, use.counted_cpus(is_idle))
               : 0;
}

Count Placements::node_limit() const {
    Count available = 0;
    for (const auto& usable : usable_) available += usable.count;
    if (demand_.tasks_limit_nodes)
        available = std::min(available, std::max({demand_.tasks, demand_.min_nodes,
                                                  demand_.wished_nodes, allowed_.least}));
    return std::min({available, demand_.max_nodes.value_or(no_node_limit),
                     allowed_.most.value_or(no_node_limit)});
}

bool Placements::is_possible() const {
    return !lacks_nodes_ && scarce_feature_.empty() && cure_.empty() &&
           std::ranges::any_of(
               usable_, [&](const Usable& usable) { return usable.least_nodes <= node_limit(); });
}

Count Placements::most_nodes() const {
    Count needed = 0;
    for (const auto& usable : usable_)
        needed =
            std::max(needed, counts_only_cpus(demand_) ? nodes_to_hold(usable.use.group(), true)
                                                       : usable.least_nodes);
    for (const auto& usable : usable_)
        needed = std::max(needed, nodes_to_count_cpus(usable.use, false));
    Count most = node_limit();
    // With `--gpus`, and no tasks or nodes to stop at, newer releases spread a job over all nodes.
    const bool spreads_freely =
        demand_.spreads_evenly && demand_.gpus_per_job > 0 && demand_.tasks == 0;
    if (!demand_.max_nodes && !spreads_freely) {
        // Slurm adds nodes until the job fits, and a busy node may have room for very little.
        Count in_least = std::numeric_limits<Count>::max();
        for (const auto& usable : usable_)
            in_least = std::min(in_least, usable.use.tasks_in_least());
        const Count for_tasks = demand_.takes_whole_nodes || demand_.overcommits
                                    ? 0
                                    : divide_rounding_up(demand_.tasks, in_least);
        const Count for_cpus =
            demand_.takes_whole_nodes
                ? 0
                : std::max(divide_rounding_up(demand_.cpus_in_all, demand_.cpus_per_node),
                           demand_.gpus_per_job);
        most = std::min(most, std::max({needed, for_tasks, for_cpus, demand_.wished_nodes,
                                        demand_.spreads_over_nodes ? demand_.tasks : 0}));
    }
    return most;
}

}  // namespace slurmgate
