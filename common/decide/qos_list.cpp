// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/qos_list.hpp"

#include <algorithm>
#include <list>

#include "common/decide/fit.hpp"
#include "common/job/defaults.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_qos_per_job = 32;

/// The job as it fares under one QOS of its list.
struct Candidate {
    Candidate(const Evaluation& whole, const std::string& name)
        : qos(name),
          asked(under_this_qos(whole.asked)),
          old(whole.update != nullptr ? under_this_qos(whole.update->old) : Job()),
          evaluation(whole.policy, whole.facts, asked, under_this_qos(whole.job), whole.trace) {
        if (const UpdateTerms* given = whole.update) {
            evaluation.update =
                &terms.emplace(UpdateTerms{old, given->changed, given->is_baseline, given->pinned,
                                           given->waives, given->reshapes_pending_job});
        }
        evaluation.audited = whole.audited;
        evaluation.overridden = whole.overridden;
    }

    Job under_this_qos(Job job) const {
        if (Names list = split(job.qos); contains(list, qos)) {
            job.qos_list = std::move(list);
            job.qos = qos;
        }
        return job;
    }

    std::string qos;
    Job asked;
    Job old;
    std::optional<UpdateTerms> terms;
    Evaluation evaluation;
};

using Candidates = std::vector<const Candidate*>;

// Whether Slurm itself keeps the job out of the partition under that candidate's QOS.
bool is_barred_from(const std::string& name, const Candidate& candidate) {
    Facts& facts = candidate.evaluation.facts;
    const Layout* layout = facts.layout();
    const auto* partition = layout != nullptr ? find_named(layout->partitions, name) : nullptr;
    if (partition == nullptr) return false;
    const auto obstacle = access_obstacle(candidate.evaluation.job, *partition, facts);
    return obstacle && obstacle->cause == Cause::qos &&
           !contains(candidate.evaluation.job.qos, ',');
}

// Slurm tries each of a job's QOS in each of its partitions. So two candidates can keep their own
// partitions only if the user listed them all, and Slurm bars the pairs that neither has.
bool can_share_partitions(const Candidate& one, const Candidate& other, const Names& listed) {
    const Names& own = one.evaluation.job.partitions;
    if (own == other.evaluation.job.partitions) return true;
    return !own.empty() && std::ranges::all_of(own, [&](const std::string& name) {
        return contains(listed, name) &&
               (contains(other.evaluation.job.partitions, name) || is_barred_from(name, other));
    });
}

// Why one request cannot hold both outcomes, or "".
std::string conflict_between(const Candidate& kept, const Candidate& next, const Names& listed) {
    const auto other = std::make_unique<Job>(next.evaluation.job);
    other->qos = kept.evaluation.job.qos;
    if (can_share_partitions(kept, next, listed) && can_share_partitions(next, kept, listed))
        other->partitions = kept.evaluation.job.partitions;
    Names options;
    for (const Field* field : changes_between(kept.evaluation.job, *other))
        options.push_back(field->label());
    if (options.empty()) return {};
    return fmt::format("the policy would give it another {} than under QOS {}",
                       join(options, " and "), kept.qos);
}

std::string why_dropped(const Candidate& candidate, const Candidates& kept,
                        const Evaluation& whole) {
    if (candidate.evaluation.refusal) return candidate.evaluation.refusal->message;
    for (const Candidate* one : kept) {
        if (auto conflict = conflict_between(*one, candidate, whole.job.partitions);
            !conflict.empty())
            return conflict;
    }
    return {};
}

Job merged_job(const Candidates& kept, const Evaluation& whole) {
    Job job = kept.front()->evaluation.job;
    job.qos_list.clear();
    Names qos;
    Names partitions;
    for (const Candidate* one : kept) {
        qos.push_back(effective_qos(one->evaluation.job, whole.facts));
        for (const auto& name : one->evaluation.job.partitions) add_once(partitions, name);
    }
    const auto differs_in = [&](auto member) {
        return std::ranges::any_of(
            kept, [&](const Candidate* one) { return one->evaluation.job.*member != job.*member; });
    };
    if (differs_in(&Job::qos)) job.qos = normal_qos(join(qos, ","));
    if (differs_in(&Job::partitions)) {
        job.partitions = whole.job.partitions;
        std::erase_if(job.partitions,
                      [&](const auto& name) { return !contains(partitions, name); });
    }
    return job;
}

void adopt(const Candidates& kept, Evaluation& whole) {
    whole.job = merged_job(kept, whole);
    for (const Candidate* one : kept) {
        const Evaluation& evaluation = one->evaluation;
        // A partition that stays for another QOS was not dropped after all.
        const bool lost_more = evaluation.job.partitions != whole.job.partitions;
        for (const auto& warning : evaluation.warnings) {
            if (!lost_more || !contains(evaluation.dropped_partitions, warning))
                add_once(whole.warnings, warning);
        }
        whole.effects.insert(whole.effects.end(), evaluation.effects.begin(),
                             evaluation.effects.end());
        for (const auto* exception : evaluation.exceptions) {
            if (!contains(whole.exceptions, exception)) whole.exceptions.push_back(exception);
        }
        whole.overridden |= evaluation.overridden;
    }
    whole.charges = new_charges(whole, Outcome::dearest);
}

// One reason that holds under every QOS is given once.
Refusal refusal_of(const std::list<Candidate>& all, const Messages& reasons) {
    Refusal refusal = all.front().evaluation.refusal.value_or(Refusal());
    const bool is_shared = std::ranges::all_of(all, [&](const Candidate& one) {
        return one.evaluation.refusal && one.evaluation.refusal->message == refusal.message;
    });
    if (!is_shared) refusal.message = join(reasons, "\n");
    return refusal;
}

}  // namespace

bool has_qos_list(Evaluation& evaluation) {
    return contains(evaluation.job.qos, ',') && evaluation.facts.release() >= SINCE_QOS_LISTS;
}

void judge_under_each_qos(Evaluation& evaluation,
                          const std::function<void(Evaluation&)>& judge_one) {
    const Names list = split(evaluation.job.qos);
    if (list.size() > max_qos_per_job) {
        evaluation.refusal =
            Refusal{Cause::qos, "qos",
                    fmt::format("the job is over the QOS list limit of {} names", max_qos_per_job)};
        return;
    }
    std::list<Candidate> all;
    Candidates kept;
    Messages reasons;
    for (const auto& qos : list) {
        Evaluation& own = all.emplace_back(evaluation, qos).evaluation;
        own.take_steps_left(evaluation);
        judge_one(own);
        evaluation.take_steps_left(own);
        evaluation.skipped_audited |= own.skipped_audited;
        if (own.refusal && own.refusal->cause == Cause::error) {
            evaluation.refusal = own.refusal;
            return;
        }
        const std::string reason = why_dropped(all.back(), kept, evaluation);
        if (reason.empty() && !own.refusal) {
            kept.push_back(&all.back());
        } else {
            reasons.push_back(fmt::format("QOS {} cannot run this job: {}", qos, reason));
        }
    }
    if (kept.empty()) {
        evaluation.refusal = refusal_of(all, reasons);
        for (auto& one : all) {
            if (one.evaluation.overdraft_move)
                evaluation.overdraft_move = std::move(one.evaluation.overdraft_move);
        }
        return;
    }
    // The list of a queued job was at odds with the policy already, and is not to be cut for that.
    if (!reasons.empty() && evaluation.is_pinned(field_named("qos"))) {
        if (!evaluation.refuse({{Cause::qos, "qos", join(reasons, "\n")},
                                &max_qos_per_job,
                                evaluation.policy.rulebook->reads | fields_that_decide_fit()})) {
            const std::string whole_list = evaluation.job.qos;
            adopt(kept, evaluation);
            evaluation.job.qos = whole_list;
        }
        return;
    }
    for (const auto& reason : reasons) evaluation.note(reason);
    if (evaluation.job.qos == evaluation.asked.qos)
        evaluation.warnings.insert(evaluation.warnings.end(), reasons.begin(), reasons.end());
    adopt(kept, evaluation);
}

}  // namespace slurmgate
