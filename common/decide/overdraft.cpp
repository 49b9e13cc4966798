// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/overdraft.hpp"

#include <set>

#include "common/decide/fit.hpp"
#include "common/decide/placement_judge.hpp"
#include "common/job/defaults.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

/// Not yet run. The rules cannot take it out of that QOS.
std::unique_ptr<Evaluation> under_qos(const std::string& qos, const Policy& policy, Facts& facts,
                                      const Job& asked, const Job& job, Trace* trace) {
    auto evaluation = std::make_unique<Evaluation>(policy, facts, asked, job, trace);
    evaluation->job.account = policy.index->declared_name(job.account);
    evaluation->job.qos = qos;
    evaluation->job.qos_list.clear();
    evaluation->is_in_overdraft = true;
    return evaluation;
}

}  // namespace

void judge_in_overdraft(Evaluation& evaluation, const Job& request,
                        const std::function<void(Evaluation&)>& judge_once) {
    const auto [qos, why] = std::exchange(evaluation.overdraft_move, std::nullopt).value();
    if (evaluation.trace != nullptr) {
        for (const auto& step : std::exchange(evaluation.trace->steps, {}))
            evaluation.trace->other_rules.push_back(step.rule);
    }
    const auto moved = under_qos(qos, evaluation.policy, evaluation.facts, evaluation.asked,
                                 request, evaluation.trace);
    moved->audited = evaluation.audited;
    moved->readings = std::move(evaluation.readings);
    moved->take_steps_left(evaluation);
    judge_once(*moved);
    evaluation.take_steps_left(*moved);
    evaluation.skipped_audited |= moved->skipped_audited;
    evaluation.readings = std::move(moved->readings);
    evaluation.take_result(std::move(*moved));
    evaluation.way_out = nullptr;
    if (auto& refusal = evaluation.refusal; !refusal) {
        evaluation.warnings.push_back(fmt::format("the job runs in QOS {}, since {}", qos, why));
    } else if (refusal->rule != "budget") {
        refusal->message =
            fmt::format("{}\nits overdraft is in QOS {}, where {}", why, qos, refusal->message);
    }
}

bool has_rules_on_qos(const Policy& policy) {
    return (policy.rulebook->reads & field_set({"qos", "qos_list"})).any();
}

// The rules have edited the job once already, and its record shows only a part of its request. So
// only that counts which they do under one QOS and not under the other.
Result<Job> moved_to_overdraft(const Policy& policy, const Job& queued, const std::string& qos,
                               Facts& facts) {
    Job job = queued;
    job.qos = qos;
    if (is_exempt(policy, facts)) return job;
    std::set<std::pair<const void*, std::string>> refused_anyway;
    const auto after_rules = [&](const std::string& name,
                                 decltype(Evaluation::overlooks) overlooks) {
        auto evaluation = under_qos(name, policy, facts, queued, queued, nullptr);
        evaluation->audited = Audited::skip;
        evaluation->overlooks = std::move(overlooks);
        run_rules(*evaluation);
        return evaluation;
    };
    const auto staying = after_rules(queued.qos, [&](const ProposedRefusal& one) {
        refused_anyway.emplace(one.source, one.refusal.message);
        return true;
    });
    const auto moved = after_rules(qos, [&](const ProposedRefusal& one) {
        return refused_anyway.contains({one.source, one.refusal.message});
    });
    if (moved->refusal) return failure("{}", moved->refusal->message);
    // A queued job gets no new bounds.
    if (!moved->readings.empty() && !holds_for_each_placement(*moved))
        return failure("it could break a rule, depending on where Slurm places it");
    if (moved->job.partitions != staying->job.partitions) job.partitions = moved->job.partitions;
    staying->job.qos = qos;
    staying->job.partitions = moved->job.partitions;
    if (const auto changes = changes_between(staying->job, moved->job); !changes.empty())
        return failure("the rules would change its {}", changes.front()->label());
    std::string reason;
    for (const auto* partition : partitions_of(job, facts)) {
        const auto obstacle = find_obstacle(policy, job, *partition, facts, WhichCaps::all);
        if (!obstacle) continue;
        reason =
            fmt::format("partition {} cannot run this job: {}", partition->name, obstacle->message);
        std::erase(job.partitions, partition->name);
    }
    if (job.partitions.empty()) return failure("{}", reason);
    return job;
}

}  // namespace slurmgate
