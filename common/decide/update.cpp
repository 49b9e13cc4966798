// SPDX-License-Identifier: GPL-2.0-or-later
#include <map>

#include "common/decide/bounds.hpp"
#include "common/decide/fit.hpp"
#include "common/decide/interactive.hpp"
#include "common/decide/judge.hpp"
#include "common/decide/queued_size.hpp"
#include "common/decide/slurm_refusals.hpp"
#include "common/decide/update_steps.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"

// An update is judged twice, as the job was and as it would be, so that it is neither blamed for
// what was so already nor able to reach a state that a submission could not.
namespace slurmgate {
namespace {

Names names_in(const FieldSet& fields) {
    Names names;
    for (const auto& field : job_fields()) {
        if (fields.test(field.index)) names.push_back(field.name);
    }
    return names;
}

Update normalised_update(const Update& update) {
    return {normalised(update.old), normalised(update.asked), normalised(update.updated),
            update.started, update.details};
}

// What the update names, with the values that the job had: the request of the baseline.
Job restated(const Update& update) {
    Job asked = update.asked;
    for (const auto& field : job_fields()) {
        if (!field.assign || !field.stored(update.asked)) continue;
        auto old = field.stored(update.old);
        if (old && old->kind() != field.accepts) old = expr::Value(to_text(*old, {}));
        try {
            field.assign(asked, old);
        } catch (const expr::EvaluationError&) {
            field.assign(asked, std::nullopt);
        }
    }
    return asked;
}

// The update is normalised, and outlives this object.
class UpdateJudge {
  public:
    UpdateJudge(const Policy& policy, const Update& update, Facts& facts, Trace* trace,
                Audited audited)
        : policy_(policy),
          facts_(facts),
          trace_(trace),
          audited_(audited),
          update_(update),
          changed_(differing_fields(update_.old, update_.updated)) {}

    Decision decide() {
        // Pinning a field can change what later rules do, so go on until nothing more is pinned.
        while (true) {
            const Job baseline = judge_baseline();
            Decision decision = judge_updated(!only_gives_back());
            const FieldSet edits = differing_fields(update_.updated, decision.job);
            const FieldSet shared = edits & differing_fields(update_.old, baseline) &
                                    ~differing_fields(baseline, decision.job);
            // What the update itself sets is always judged, or it could undo a rule for good.
            const FieldSet fresh = shared & ~changed_ & ~pinned_;
            if (fresh.none()) return decision;
            pinned_ |= fresh;
        }
    }

    /// Also if the rules would only drop one of the job's new QOS.
    std::optional<Refusal> refusal_by_rules() {
        judge_baseline();
        Decision decision = judge_updated(false);
        if (decision.refusal || decision.job.qos == update_.updated.qos) return decision.refusal;
        return Refusal{Cause::qos, "update", join(decision.warnings, "\n")};
    }

  private:
    // A running job that gives time or memory back takes nothing that a limit or a route would deny
    // it. Where the old size is unknown here, Slurm itself sees that the memory falls.
    bool only_gives_back() const {
        static const FieldSet returnable = FieldSet()
                                               .set(field_named("time").index)
                                               .set(field_named("mem").index)
                                               .set(field_named("mem_per_cpu").index)
                                               .set(field_named("mem_per_gpu").index);
        const Job& asked = update_.asked;
        const bool takes_memory = asked.mem_per_cpu || asked.mem_per_gpu || asked.mem == Size() ||
                                  (update_.old.mem > Size() && asked.mem > update_.old.mem);
        return update_.started && update_.updated.time <= update_.old.time && !takes_memory &&
               (changed_ & ~returnable).none();
    }

    Job judge_baseline() {
        known_.clear();
        const UpdateTerms terms{
            update_.old, {}, true, pinned_, [&](const ProposedRefusal& proposed, const Job& job) {
                const auto [first, last] = known_.equal_range(proposed.source);
                if (std::none_of(first, last,
                                 [&](const auto& known) { return known.second.qos == job.qos; }))
                    known_.emplace(proposed.source, job);
                return true;
            }};
        const Job asked = restated(update_);
        Evaluation evaluation(policy_, facts_, asked, update_.old, nullptr);
        evaluation.update = &terms;
        evaluation.audited = audited_;
        Messages faults;
        judge(evaluation, true, faults);
        return std::move(evaluation.job);
    }

    bool is_not_to_blame(const ProposedRefusal& proposed, const Job& job) const {
        const auto [first, last] = known_.equal_range(proposed.source);
        return std::any_of(first, last, [&](const auto& known) {
            return (proposed.reads & (changed_ | differing_readings(known.second, job, facts_)))
                .none();
        });
    }

    Decision judge_updated(bool with_limits) {
        const UpdateTerms terms{update_.old,
                                names_in(changed_),
                                false,
                                pinned_,
                                [&](const ProposedRefusal& proposed, const Job& job) {
                                    return is_not_to_blame(proposed, job);
                                },
                                !update_.started && (changed_ & fields_that_decide_fit()).any()};
        if (trace_ != nullptr) *trace_ = {};
        Decision decision{.job = update_.updated};
        Evaluation evaluation(policy_, facts_, update_.asked, decision, trace_);
        evaluation.update = &terms;
        evaluation.audited = audited_;
        judge(evaluation, with_limits, decision.faults);
        if (only_gives_back()) evaluation.job = update_.updated;
        conclude(evaluation, decision);
        return decision;
    }

    const Policy& policy_;
    Facts& facts_;
    Trace* trace_;
    Audited audited_;
    const Update& update_;
    FieldSet changed_;
    /// Slurm would fail a user's update that has an admin comment, even one from a plugin.
    FieldSet pinned_ = field_named("admin_comment").reads;
    /// What the old job is refused for, and its state at that point, under each of its QOS.
    std::multimap<const void*, Job> known_;
};

// For the updates that stand in for a part or a variant of the real one. They leave no trace.
struct Judges {
    const Policy& policy;
    Facts& facts;
    Audited audited;

    UpdateJudge of(const Update& update) const { return {policy, update, facts, nullptr, audited}; }
};

// Only a single pending job can be edited: an array's records share one request.
bool can_be_edited(const Update& update) { return !update.started && update.old.array.empty(); }

std::optional<Refusal> check_edits_are_possible(const Update& update, const Job& granted,
                                                const Judges& judges) {
    if (can_be_edited(update) || differing_fields(update.updated, granted).none())
        return std::nullopt;
    Strings needed;
    for (const Field* field : changes_between(update.updated, granted)) {
        const auto value = field->as_typed(granted, judges.policy.settings.timezone);
        // The user may have to type it into scontrol.
        if (field->name.ends_with("nodes") && granted.max_nodes && !update.started) {
            add_once(needed,
                     fmt::format("NumNodes={}-{}", node_count(granted), *granted.max_nodes));
            continue;
        }
        const std::string key = update.started || field->update.key.empty()
                                    ? field->key
                                    : std::string(field->update.key);
        needed.push_back(value ? fmt::format("{}={}", key, *value) : "no " + key);
    }
    return Refusal{
        Cause::policy, "update",
        fmt::format("after this change the job would need {}, and {}", join(needed, " and "),
                    update.started ? "it has already started; submit a new job instead"
                                   : "an array is not routed again; put that in the same "
                                     "update, or submit it anew")};
}

// Whether the policy would have let an update end there.
bool may_end_at(const PartialUpdate& point, const Judges& judges) {
    const auto grants = [&](const Update& part) {
        const Decision decision = judges.of(part).decide();
        return !decision.refusal && !check_edits_are_possible(part, decision.job, judges) &&
               (point.only_relabelled || decision.job == point.left);
    };
    if (is_visible(point.done) && grants(point.done)) return true;
    // Or as if the user had asked for the policy's edits too.
    Update whole = point.done;
    whole.updated = point.left;
    return point.left != point.done.updated && grants(whole);
}

std::optional<Refusal> check_partial_updates(const Update& update, const Job& granted,
                                             const Judges& judges) {
    for (const PartialUpdate& point : partial_updates(update, granted, judges.facts)) {
        if (may_end_at(point, judges)) continue;
        return Refusal{
            Cause::policy, "update",
            fmt::format("Slurm could make a part of this change and then fail at {}, leaving a job "
                        "that the policy does not allow; check that value, change one thing at a "
                        "time, or submit the job anew",
                        point.step)};
    }
    return std::nullopt;
}

// A rule on `old.qos` must hold for each QOS that the job leaves.
std::optional<Refusal> check_may_leave_each_qos(const Update& update, const Job& granted,
                                                const Judges& judges) {
    const Names list = split(update.old.qos);
    if (list.size() < 2 || granted.qos == update.old.qos) return std::nullopt;
    Update from_one{update.old, update.asked, granted, update.started};
    from_one.old.qos_list = list;
    for (const auto& qos : list) {
        if (contains(split(granted.qos), qos)) continue;
        from_one.old.qos = qos;
        if (auto refusal = judges.of(from_one).refusal_by_rules()) return refusal;
    }
    return std::nullopt;
}

// Slurm passes over a new QOS that is the one it last tried of a job's list, and keeps the list.
std::optional<Refusal> check_qos_list_may_stay(const Update& update, const Job& granted,
                                               const Judges& judges) {
    const Names list = split(update.old.qos);
    if (list.size() < 2) return std::nullopt;
    const std::string qos = effective_qos(granted, judges.facts);
    if (!contains(list, qos)) return std::nullopt;
    Update kept{update.old, update.asked, granted, update.started};
    kept.asked.qos.clear();
    kept.updated.qos = update.old.qos;
    if (!is_visible(kept)) return std::nullopt;
    const Decision with_list = judges.of(kept).decide();
    if (!with_list.refusal && with_list.job == kept.updated) return std::nullopt;
    return Refusal{
        Cause::qos, "update",
        fmt::format("after this change the job could not keep its QOS {0}, and Slurm cannot be "
                    "relied on to cut that list down to one; first try an update of QOS={1} alone, "
                    "or submit the job anew with --qos={1}",
                    update.old.qos, qos)};
}

// Slurm's scheduler has left its marks on a job that waits.
std::optional<Refusal> check_size_follows(const Update& update, const Job& granted,
                                          const Judges& judges) {
    if (update.started || !size_matters(judges.policy)) return std::nullopt;
    if (keeps_cores_of_gpus(update.old, granted, judges.facts)) {
        return Refusal{Cause::request, "request",
                       "Slurm would keep the cores that it has counted for the job's GPUs; submit "
                       "the job anew"};
    }
    const auto typed = with_memory_as_typed(update, granted, judges.facts);
    return typed ? judges.of(*typed).decide().refusal : std::nullopt;
}

// Why Slurm cannot be left to make the job `granted`, although the rules and limits allow that job.
std::optional<Refusal> check_outcome(const Update& update, const Job& granted,
                                     const Judges& judges) {
    for (const auto check : {check_size_follows, check_edits_are_possible, check_may_leave_each_qos,
                             check_qos_list_may_stay, check_partial_updates}) {
        if (auto refusal = check(update, granted, judges)) return refusal;
    }
    if (auto refusal = check_waiting_client_follows(update.updated, granted, judges.facts))
        return refusal;
    return check_update_as_granted(update, granted, judges.facts.release());
}

}  // namespace

bool is_visible(const Update& update) {
    return normalised(update.old) != normalised(update.updated);
}

Decision decide(const Policy& policy, const Update& update, Facts& facts, Trace* trace,
                Audited audited) {
    if (policy.settings.updates == Mode::off || !is_visible(update)) return {.job = update.updated};
    // For a running job, Slurm takes the list for the nodes to keep, and leaves the request alone.
    if (update.started && update.updated.nodelist != update.old.nodelist) {
        Update rest = update;
        rest.asked.nodelist = {};
        rest.updated.nodelist = update.old.nodelist;
        Decision decision = decide(policy, rest, facts, trace, audited);
        decision.job.nodelist = update.updated.nodelist;
        return decision;
    }
    return unless_exempt(policy, update.updated, facts, trace, [&] {
        const Update whole = normalised_update(update);
        if (auto refusal = check_update_as_given(whole))
            return Decision{std::move(refusal), whole.updated};
        Decision decision = UpdateJudge(policy, whole, facts, trace, audited).decide();
        if (decision.refusal) return decision;
        decision.refusal = check_outcome(whole, decision.job, {policy, facts, audited});
        if (decision.refusal) decision.warnings.clear();
        return decision;
    });
}

}  // namespace slurmgate
