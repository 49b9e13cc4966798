// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/placement_judge.hpp"

#include <algorithm>

#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

/// Gives a job a placement for a while. Reading a fact may throw meanwhile.
class PlacedJob {
  public:
    PlacedJob(Job& job, const Placement& placement) : job_(job) { job_.placement = placement; }
    PlacedJob(const PlacedJob&) = delete;
    PlacedJob& operator=(const PlacedJob&) = delete;
    ~PlacedJob() { job_.placement.reset(); }

  private:
    Job& job_;
};

bool still_hold(const std::vector<Reading>& readings, const Evaluation& evaluation) {
    return std::ranges::all_of(readings, [&](const Reading& reading) {
        return reading.field->read(evaluation.job, evaluation.facts) == reading.value;
    });
}

PlacementVerdict verdict_of(const Evaluation& evaluation) {
    // Where the nodes do not suffice, Slurm itself picks others.
    const bool stands = evaluation.refusal && evaluation.refusal->cause != Cause::nodes;
    const Job& job = evaluation.job;
    return {stands ? evaluation.refusal : std::nullopt,
            {job.partitions, job.qos, job.account, job.reservation, job.time}};
}

}  // namespace

const FieldSet& fields_that_placement_decides() {
    static const FieldSet fields = [] {
        FieldSet set;
        for (const char* name : {"nodes", "min_nodes", "max_nodes", "ntasks", "cores", "core_hours",
                                 "node_share", "mem_per_node", "mem", "mem_per_cpu", "mem_per_gpu",
                                 "cpus_per_gpu", "gpus", "gpus_per_node", "gpu_type", "gpu_types"})
            set.set(field_named(name).index);
        return set;
    }();
    return fields;
}

void note_reading(Evaluation& evaluation, const Field& field, const expr::Value& value) {
    auto& readings = evaluation.readings;
    constexpr std::size_t usual_readings = 4;
    readings.reserve(usual_readings);
    evaluation.spend(readings.size() / 16);
    if (std::ranges::none_of(readings, [&](const Reading& one) {
            return one.field == &field && one.value == value;
        }))
        readings.push_back({&field, value});
}

bool holds_for_each_placement(const Evaluation& evaluation) {
    static const FieldSet of_total = field_set({"cores", "gpus"});
    static const std::size_t memory_per_node = field_named("mem_per_node").index;
    const Variation varies = variation_of(evaluation.job, evaluation.facts);
    const auto is_steady = [&](const Reading& reading) {
        const std::size_t index = reading.field->index;
        return index == memory_per_node ? !varies.in_memory_per_node : of_total.test(index);
    };
    if (varies.in_total ||
        (varies.in_anything &&
         (evaluation.job.max_nodes || evaluation.policy.index->has_priced_budgets() ||
          !std::ranges::all_of(evaluation.readings, is_steady))))
        return false;
    // A rule may have read the size before another one changed it.
    return still_hold(evaluation.readings, evaluation);
}

bool PlacementVerdict::keeps_route_of(const PlacementVerdict& least,
                                      const std::string& partition) const {
    const auto has_partition = [&](const Route& one) {
        return one.partitions.empty() || contains(one.partitions, partition);
    };
    return (has_partition(route) || !has_partition(least.route)) && route.qos == least.route.qos &&
           route.account == least.route.account && route.reservation == least.route.reservation &&
           (!route.time || (least.route.time && route.time >= least.route.time));
}

PlacementJudge::PlacementJudge(Evaluation& evaluation, const JudgeOnce& judge_once,
                               std::function<Job()> request)
    : evaluation_(evaluation), judge_once_(judge_once), request_(std::move(request)) {
    if (evaluation.refusal) return;
    Known& first = known_.emplace_back(seen_by_limits());
    first.readings = std::move(evaluation.readings);
    first.verdict = verdict_of(evaluation);
}

PlacementJudge::Known PlacementJudge::seen_by_limits() {
    const Policy& policy = evaluation_.policy;
    if (!policy.site.has_limits() && !policy.index->has_funds()) return {};
    // Slurm keeps its own caps, but would wait for ever for the largest placement that it prefers.
    JobSize size = size_of(evaluation_.job, evaluation_.facts);
    return {.total = std::move(size.total),
            .nodes = evaluation_.job.max_nodes ? size.nodes : 0,
            .charges = policy.index->has_priced_budgets() ? charges_here() : Charges()};
}

Charges PlacementJudge::charges_here() {
    try {
        return new_charges(evaluation_, Outcome::cheapest);
    } catch (const expr::EvaluationError&) {
        // The limits will meet the same failure, and report it.
        return {};
    }
}

bool PlacementJudge::has_read_size() const {
    return std::ranges::any_of(known_, [](const Known& one) { return !one.readings.empty(); });
}

std::unique_ptr<Evaluation> PlacementJudge::run(const Job& job, Trace* trace) {
    auto own = std::make_unique<Evaluation>(evaluation_.policy, evaluation_.facts,
                                            evaluation_.asked, job, trace);
    own->update = evaluation_.update;
    own->audited = evaluation_.audited;
    own->take_steps_left(evaluation_);
    judge_once_(*own);
    evaluation_.take_steps_left(*own);
    evaluation_.skipped_audited |= own->skipped_audited;
    return own;
}

const PlacementVerdict& PlacementJudge::verdict_under_one_type(const Placement& placement) {
    const PlacedJob placed(evaluation_.job, placement);
    Known here = seen_by_limits();
    for (const auto& known : known_) {
        if (known.total == here.total && known.nodes == here.nodes &&
            known.charges == here.charges && still_hold(known.readings, evaluation_))
            return known.verdict;
    }
    return judge_anew(placement, std::move(here));
}

// Out of line, since few requests need its stack.
[[gnu::noinline]] const PlacementVerdict& PlacementJudge::judge_anew(const Placement& placement,
                                                                     Known known) {
    Job job = request_();
    job.placement = placement;
    if (is_bounded_) job.placement->bounded = &evaluation_.job;
    Trace* whole = evaluation_.trace;
    Trace trace;
    const auto own = run(job, whole != nullptr ? &trace : nullptr);
    for (const auto& step : trace.steps) whole->other_rules.push_back(step.rule);
    // A rule may have read the size before another one changed it.
    for (const auto& [field, value] : own->readings)
        known.readings.push_back({field, field->read(evaluation_.job, evaluation_.facts)});
    known.verdict = verdict_of(*own);
    return known_.emplace_back(std::move(known)).verdict;
}

const PlacementVerdict& PlacementJudge::verdict(Placement placement, const Placements& placements) {
    const Names types = gpu_types_under(placement, placements);
    if (!types.empty()) placement.gpu_type = types.front();
    const PlacementVerdict& first = verdict_under_one_type(placement);
    for (std::size_t at = 1; at < types.size() && !first.refusal; ++at) {
        placement.gpu_type = types[at];
        if (const auto& other = verdict_under_one_type(placement); other.refusal) return other;
    }
    return first;
}

}  // namespace slurmgate
