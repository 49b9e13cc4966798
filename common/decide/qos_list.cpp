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
    Candidate(const Scene& whole, const std::string& name)
        : qos(name),
          asked(under_this_qos(whole.asked)),
          old(whole.update != nullptr ? under_this_qos(whole.update->old) : Job()),
          scene(whole.policy, whole.facts, asked, under_this_qos(whole.job), whole.trace) {
        if (const UpdateTerms* given = whole.update) {
            scene.update =
                &terms.emplace(UpdateTerms{old, given->changed, given->is_baseline, given->pinned,
                                           given->waives, given->reshapes_pending_job});
        }
        scene.audited = whole.audited;
        scene.overridden = whole.overridden;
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
    Scene scene;
};

using Candidates = std::vector<const Candidate*>;

// Whether Slurm itself keeps the job out of the partition under that candidate's QOS.
bool is_barred_from(const std::string& name, const Candidate& candidate) {
    Facts& facts = candidate.scene.facts;
    const Layout* layout = facts.layout();
    const auto* partition = layout != nullptr ? find_named(layout->partitions, name) : nullptr;
    if (partition == nullptr) return false;
    const auto obstacle = access_obstacle(candidate.scene.job, *partition, facts);
    return obstacle && obstacle->cause == Cause::qos && !contains(candidate.scene.job.qos, ',');
}

// Slurm tries each of a job's QOS in each of its partitions. So two candidates can keep their own
// partitions only if the user listed them all, and Slurm bars the pairs that neither has.
bool can_share_partitions(const Candidate& one, const Candidate& other, const Names& listed) {
    const Names& own = one.scene.job.partitions;
    if (own == other.scene.job.partitions) return true;
    return !own.empty() && std::ranges::all_of(own, [&](const std::string& name) {
        return contains(listed, name) &&
               (contains(other.scene.job.partitions, name) || is_barred_from(name, other));
    });
}

// Why one request cannot hold both outcomes, or "".
std::string conflict_between(const Candidate& kept, const Candidate& next, const Names& listed) {
    const auto other = std::make_unique<Job>(next.scene.job);
    other->qos = kept.scene.job.qos;
    if (can_share_partitions(kept, next, listed) && can_share_partitions(next, kept, listed))
        other->partitions = kept.scene.job.partitions;
    Names options;
    for (const Field* field : changes_between(kept.scene.job, *other))
        options.push_back(field->key.empty() ? field->name : field->key);
    if (options.empty()) return {};
    return fmt::format("the policy would give it another {} than under QOS {}",
                       join(options, " and "), kept.qos);
}

std::string why_dropped(const Candidate& candidate, const Candidates& kept, const Scene& whole) {
    if (candidate.scene.refusal) return candidate.scene.refusal->message;
    for (const Candidate* one : kept) {
        if (auto conflict = conflict_between(*one, candidate, whole.job.partitions);
            !conflict.empty())
            return conflict;
    }
    return {};
}

Job merged_job(const Candidates& kept, const Scene& whole) {
    Job job = kept.front()->scene.job;
    job.qos_list.clear();
    Names qos;
    Names partitions;
    for (const Candidate* one : kept) {
        qos.push_back(effective_qos(one->scene.job, whole.facts));
        for (const auto& name : one->scene.job.partitions) add_once(partitions, name);
    }
    const auto differs_in = [&](auto member) {
        return std::ranges::any_of(
            kept, [&](const Candidate* one) { return one->scene.job.*member != job.*member; });
    };
    if (differs_in(&Job::qos)) job.qos = normal_qos(join(qos, ","));
    if (differs_in(&Job::partitions)) {
        job.partitions = whole.job.partitions;
        std::erase_if(job.partitions,
                      [&](const auto& name) { return !contains(partitions, name); });
    }
    return job;
}

void adopt(const Candidates& kept, Scene& whole) {
    whole.job = merged_job(kept, whole);
    for (const Candidate* one : kept) {
        const Scene& scene = one->scene;
        // A partition that stays for another QOS was not dropped after all.
        const bool lost_more = scene.job.partitions != whole.job.partitions;
        for (const auto& warning : scene.warnings) {
            if (!lost_more || !contains(scene.dropped_partitions, warning))
                add_once(whole.warnings, warning);
        }
        whole.deeds.insert(whole.deeds.end(), scene.deeds.begin(), scene.deeds.end());
        whole.overridden |= scene.overridden;
    }
    whole.charges = new_charges(whole, whole.job);
}

// One reason that holds under every QOS is given once.
Refusal refusal_of(const std::list<Candidate>& all, const Names& reasons) {
    Refusal refusal = all.front().scene.refusal.value_or(Refusal());
    const bool is_shared = std::ranges::all_of(all, [&](const Candidate& one) {
        return one.scene.refusal && one.scene.refusal->message == refusal.message;
    });
    if (!is_shared) refusal.message = join(reasons, "\n");
    return refusal;
}

}  // namespace

bool has_qos_list(Scene& scene) {
    return contains(scene.job.qos, ',') && scene.facts.release().takes_qos_lists();
}

void judge_under_each_qos(Scene& scene, const std::function<void(Scene&)>& judge_one) {
    const Names list = split(scene.job.qos);
    if (list.size() > max_qos_per_job) {
        scene.refusal =
            Refusal{Cause::qos, "qos",
                    fmt::format("the job is over the QOS list limit of {} names", max_qos_per_job)};
        return;
    }
    std::list<Candidate> all;
    Candidates kept;
    Names reasons;
    for (const auto& qos : list) {
        Scene& own = all.emplace_back(scene, qos).scene;
        own.take_steps_left(scene);
        judge_one(own);
        scene.take_steps_left(own);
        scene.skipped_audited |= own.skipped_audited;
        if (own.refusal && own.refusal->cause == Cause::error) {
            scene.refusal = own.refusal;
            return;
        }
        const std::string reason = why_dropped(all.back(), kept, scene);
        if (reason.empty() && !own.refusal) {
            kept.push_back(&all.back());
        } else {
            reasons.push_back(fmt::format("QOS {} cannot run this job: {}", qos, reason));
        }
    }
    if (kept.empty()) {
        scene.refusal = refusal_of(all, reasons);
        return;
    }
    // The list of a queued job was at odds with the policy already, and is not to be cut for that.
    if (!reasons.empty() && scene.is_pinned(field_named("qos"))) {
        if (!scene.object({{Cause::qos, "qos", join(reasons, "\n")},
                           &max_qos_per_job,
                           scene.policy.rulebook->reads | fields_that_decide_fit()})) {
            const std::string whole_list = scene.job.qos;
            adopt(kept, scene);
            scene.job.qos = whole_list;
        }
        return;
    }
    for (const auto& reason : reasons) scene.note(reason);
    if (scene.job.qos == scene.asked.qos)
        scene.warnings.insert(scene.warnings.end(), reasons.begin(), reasons.end());
    adopt(kept, scene);
}

}  // namespace slurmgate
