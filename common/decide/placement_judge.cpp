// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/placement_judge.hpp"

#include <algorithm>

namespace slurmgate {
namespace {

PlacementVerdict verdict_of(const Evaluation& evaluation) {
    // Where the nodes do not suffice, Slurm itself picks others.
    const bool stands = evaluation.refusal && evaluation.refusal->cause != Cause::nodes;
    const Job& job = evaluation.job;
    return {stands ? evaluation.refusal : std::nullopt,
            {job.partitions, job.qos, job.account, job.reservation, job.time}};
}

const FieldSet& fields_that_decide_size() {
    static const FieldSet fields = field_set({"partitions",
                                              "reservation",
                                              "constraint",
                                              "nodelist",
                                              "exclude",
                                              "nodes",
                                              "min_nodes",
                                              "max_nodes",
                                              "ntasks",
                                              "ntasks_per_node",
                                              "ntasks_per_socket",
                                              "ntasks_per_core",
                                              "ntasks_per_gpu",
                                              "cpus_per_task",
                                              "cpus_per_gpu",
                                              "mincpus",
                                              "sockets_per_node",
                                              "threads_per_core",
                                              "exclusive",
                                              "oversubscribe",
                                              "overcommit",
                                              "mem",
                                              "mem_per_cpu",
                                              "mem_per_gpu",
                                              "gres",
                                              "tres_per_job",
                                              "tres_per_task",
                                              "gpus_per_job",
                                              "gpus_per_node",
                                              "gpus_per_socket",
                                              "gpus_per_task",
                                              "core_spec",
                                              "thread_spec",
                                              "spread_job",
                                              "distribution"});
    return fields;
}

// Whether every rule saw the size that the job has now.
bool saw_final_size(const Evaluation& evaluation,
                    const std::function<bool()>& request_looks_alike) {
    const auto edits = std::ranges::count_if(evaluation.effects, [](const RuleEffect& effect) {
        return effect.field != nullptr && fields_that_decide_size().test(effect.field->index);
    });
    if (edits == 0 && evaluation.job.partitions == evaluation.asked.partitions) return true;
    return edits <= 1 && request_looks_alike();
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
    View view = view_of(evaluation.job);
    const bool rules_read_size =
        (evaluation.policy.rulebook->reads & fields_that_placement_decides()).any();
    if (!rules_read_size || saw_final_size(evaluation, [&] { return view_of(request_()) == view; }))
        known_.emplace_back(std::move(view), verdict_of(evaluation));
}

PlacementJudge::View PlacementJudge::view_of(const Job& job) {
    const Policy& policy = evaluation_.policy;
    View view;
    const FieldSet read = policy.rulebook->reads & fields_that_placement_decides();
    for (const auto& field : job_fields()) {
        if (read.test(field.index)) view.push_back(field.read(job, evaluation_.facts));
    }
    if (!policy.site.uses_database()) return view;
    // Slurm keeps its own caps, but would wait for ever for the largest placement that it prefers.
    const JobSize size = size_of(job, evaluation_.facts);
    view.emplace_back(size.total.cores);
    view.emplace_back(size.total.memory);
    view.emplace_back(job.max_nodes ? size.nodes : 0);
    for (const auto& gres : size.total.gres) view.emplace_back(to_text(gres));
    return view;
}

std::unique_ptr<Evaluation> PlacementJudge::run(Job job, Trace* trace) {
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

PlacementVerdict PlacementJudge::verdict_under_one_type(const Placement& placement) {
    evaluation_.job.placement = placement;
    View view = view_of(evaluation_.job);
    evaluation_.job.placement.reset();
    for (const auto& [known, verdict] : known_) {
        if (known == view) return verdict;
    }
    Job job = request_();
    job.placement = placement;
    Trace* whole = evaluation_.trace;
    Trace trace;
    known_.emplace_back(std::move(view),
                        verdict_of(*run(std::move(job), whole != nullptr ? &trace : nullptr)));
    for (const auto& step : trace.steps) whole->other_rules.push_back(step.rule);
    return known_.back().second;
}

PlacementVerdict PlacementJudge::verdict(Placement placement, const Placements& placements) {
    const Names types = gpu_types_under(placement, placements);
    if (!types.empty()) placement.gpu_type = types.front();
    PlacementVerdict first = verdict_under_one_type(placement);
    for (std::size_t at = 1; at < types.size() && !first.refusal; ++at) {
        placement.gpu_type = types[at];
        first.refusal = verdict_under_one_type(placement).refusal;
    }
    return first;
}

}  // namespace slurmgate
