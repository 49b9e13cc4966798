// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/reach.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

// Of a range of node counts, so many are judged.
constexpr Count most_counts_judged = 32;

// The next count to judge on the way to `most`, which comes last.
Count count_after(Count nodes, Count least, Count most, const Evaluation& evaluation) {
    if (evaluation.steps_left() < expr::max_steps / 2) return most;
    return std::min(most, nodes + divide_rounding_up(most - least, most_counts_judged));
}

void add_each_type(Placement placement, const Placements& placements, std::vector<Placement>& all) {
    const Names types = gpu_types_under(placement, placements);
    for (const auto& type : types.empty() ? Names{""} : types) {
        placement.gpu_type = type;
        all.push_back(placement);
    }
}

Reach find_reach(Reach reach, const Placements& placements, const Evaluation& evaluation,
                 PlacementJudge& judge) {
    const auto on = [&](Count nodes) -> const PlacementVerdict& {
        return judge.verdict({reach.partition, reach.group, nodes, true}, placements);
    };
    const auto next = [&](Count nodes) {
        return count_after(nodes, reach.least, reach.most, evaluation);
    };
    // On more nodes a job has less on each, and may reach a least size.
    Count refused = 0;
    Count passing = reach.least;
    const PlacementVerdict* start = &on(passing);
    reach.refusal = reach.refusal_below = start->refusal;
    while (start->refusal) {
        if (passing == reach.most || !prefers_most_nodes(evaluation.job)) return reach;
        refused = std::exchange(passing, next(passing));
        reach.refusal_below = start->refusal;
        start = &on(passing);
    }
    const auto passes = [&](Count nodes, std::optional<Refusal>& why) {
        const PlacementVerdict& verdict = on(nodes);
        if (!verdict.refusal && verdict.keeps_route_of(*start, reach.partition->name)) return true;
        why = verdict.refusal;
        return false;
    };
    // Bisects from a count that passes to one that does not, and gives the last that passes.
    const auto edge = [&](Count inside, Count outside, std::optional<Refusal>& why) {
        while (std::max(inside, outside) - std::min(inside, outside) > 1 &&
               !evaluation.is_exhausted()) {
            const Count nodes = std::midpoint(inside, outside);
            (passes(nodes, why) ? inside : outside) = nodes;
        }
        return inside;
    };
    reach.fewest_allowed = refused > 0 ? edge(passing, refused, reach.refusal_below) : passing;
    // A limit that holds at both ends holds in between, but a rule may single out any count.
    const bool ends_suffice =
        passing == reach.most || &on(reach.most) == start || !judge.has_read_size();
    for (reach.allowed = passing; reach.allowed < reach.most;) {
        const Count nodes = ends_suffice ? reach.most : next(reach.allowed);
        if (!passes(nodes, reach.refusal)) {
            reach.allowed = edge(reach.allowed, nodes, reach.refusal);
            break;
        }
        reach.allowed = nodes;
    }
    return reach;
}

}  // namespace

std::vector<Reach> survey(Evaluation& evaluation, PlacementJudge& judge) {
    std::vector<Reach> reaches;
    for (const auto* partition : possible_partitions(evaluation.job, evaluation.facts)) {
        const auto placements = placements_in(evaluation.job, *partition, evaluation.facts);
        const Count most = placements->most_nodes();
        for (const auto& usable : placements->usable()) {
            Reach reach{partition, usable.use.group(), usable.count, usable.least_nodes, most};
            if (reach.least <= most)
                reaches.push_back(find_reach(std::move(reach), *placements, evaluation, judge));
        }
    }
    return reaches;
}

bool could_pass(const Reach& reach, Evaluation& evaluation, PlacementJudge& judge) {
    const auto placements = placements_in(evaluation.job, *reach.partition, evaluation.facts);
    const bool has_choice_of_type =
        !placements->demand().takes_whole_nodes && gpu_type(evaluation.job).empty();
    const auto passes_there = [&](const Placement& one) {
        return (one.gpu_type.empty() || count_on(*reach.group, {"gpu", one.gpu_type}) > 0) &&
               !judge.verdict_under_one_type(one).refusal;
    };
    return std::ranges::any_of(std::array{reach.least, reach.most}, [&](Count nodes) {
        const Placement thrifty{
            .partition = reach.partition, .group = reach.group, .nodes = nodes, .is_even = true};
        if (!has_choice_of_type) return !judge.verdict(thrifty, *placements).refusal;
        std::vector<Placement> by_type;
        add_each_type(thrifty, *placements, by_type);
        return std::ranges::any_of(by_type, passes_there);
    });
}

std::vector<Placement> first_choices(Evaluation& evaluation) {
    const Job& job = evaluation.job;
    std::vector<Placement> choices;
    for (const auto* partition : possible_partitions(job, evaluation.facts)) {
        const auto placements = placements_in(job, *partition, evaluation.facts);
        const Count most = placements->most_nodes();
        for (const auto& usable : placements->usable()) {
            Placement one{partition, usable.use.group(), usable.least_nodes};
            if (one.nodes > most) continue;
            add_each_type(one, *placements, choices);
            while (one.nodes < most && prefers_most_nodes(job)) {
                one.nodes = count_after(one.nodes, usable.least_nodes, most, evaluation);
                add_each_type(one, *placements, choices);
            }
        }
    }
    return choices;
}

}  // namespace slurmgate
