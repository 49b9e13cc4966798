// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/decide/decide.hpp"
#include "common/decide/trace.hpp"
#include "common/expr/expression.hpp"
#include "common/policy/rule.hpp"

namespace slurmgate {

/// A refusal before it is final.
struct Objection {
    Refusal refusal;
    /// The rule or the limit that raised it.
    const void* source = nullptr;
    FieldSet reads;
};

/// What an update adds to a run of the rules and limits.
struct UpdateTerms {
    const Job& old;
    Names changed;
    /// This run judges the job as it was, to learn what the update is not to blame for.
    bool is_baseline = false;
    /// Fields that keep their value, since the old job would get the same edit.
    FieldSet pinned;
    /// Whether an objection, raised against the job in this state, is let pass.
    std::function<bool(const Objection&, const Job&)> waives;
    /// The job has yet to start, and the update changes what it takes or where.
    bool reshapes_pending_job = false;
};

/// One run of the rules and limits on one job: all that expressions can see, and all they did.
struct Scene : expr::Frame {
    Scene(const Policy& rules, Facts& known, const Job& request, const Job& subject, Trace* record)
        : Frame(rules.rulebook->slot_count, rules.settings.timezone),
          policy(rules),
          facts(known),
          asked(request),
          job(subject),
          trace(record) {}

    /// Makes the objection the refusal, unless it is waived; returns whether it stands.
    bool object(Objection objection) {
        if (update != nullptr && update->waives(objection, job)) return false;
        refusal = std::move(objection.refusal);
        return true;
    }

    bool is_pinned(const Field& field) const {
        return update != nullptr && update->pinned.test(field.index);
    }

    void note(const std::string& text) const {
        if (trace != nullptr) add_once(trace->notes, text);
    }

    const Policy& policy;
    Facts& facts;
    const Job& asked;
    Job job;
    Trace* trace;
    const UpdateTerms* update = nullptr;
    Audited audited = Audited::run;

    std::optional<Refusal> refusal;
    Names warnings;
    /// Why each partition was taken off the job's list.
    Names dropped_partitions;
    Charges charges;
    std::vector<Deed> deeds;
    bool skipped_audited = false;
    /// Fields that were overwritten or cleared, of which the user may have typed some.
    FieldSet overridden;
    /// The rule that is running, to blame if an expression fails.
    const Rule* current_rule = nullptr;
};

/// Runs the rules, top to bottom.
void run_rules(Scene& scene);
/// Gives the job the best partitions, or says why each is no use.
std::optional<Refusal> run_match(const Match& match, Scene& scene);

/// Applies the limits of the declared sections, and drops partitions that could not run the job.
void apply_limits(Scene& scene);

/// One of those limits. Puts Slurm's name for the slot into the job.
std::optional<Refusal> check_reservation(Scene& scene);

/// Another. Notes the job's charges in the scene.
std::optional<Refusal> check_funds(Scene& scene);

/// What `job` draws on banks and budgets; in an update, beyond what the job drew before.
Charges new_charges(Scene& scene, const Job& job);

/// The accounts of a user, without the twins that `separate_fairshare` generates.
Names declared_accounts(const Policy& policy, const Membership& membership);

}  // namespace slurmgate
