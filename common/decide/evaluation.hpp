// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <memory>

#include "common/decide/charges.hpp"
#include "common/decide/decide.hpp"
#include "common/decide/trace.hpp"
#include "common/expr/expression.hpp"
#include "common/policy/rule.hpp"

namespace slurmgate {

/// A refusal before it is final.
struct ProposedRefusal {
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
    /// Whether to overlook a refusal of the job in this state.
    std::function<bool(const ProposedRefusal&, const Job&)> waives;
    /// The job has yet to start, and the update changes what it takes or where.
    bool reshapes_pending_job = false;
};

/// What a rule saw of a field that depends on the job's placement.
struct Reading {
    const Field* field = nullptr;
    expr::Value value;
};

/// The way on for a job that its budget does not cover.
struct OverdraftMove {
    std::string qos;
    std::string why;
};

/// One run of the rules and limits on one job: all that expressions can see, and all they did.
struct Evaluation : expr::Frame {
    /// Works on a copy of `subject`.
    Evaluation(const Policy& rules, Facts& known, const Job& request, const Job& subject,
               Trace* record)
        : Frame(rules.rulebook->slot_count, rules.settings.timezone),
          policy(rules),
          facts(known),
          asked(request),
          own_job(std::make_unique<Job>(subject)),
          job(*own_job),
          trace(record) {}
    /// Works on the job of `outcome`, since even moving a job is a large part of a submission's
    /// time.
    Evaluation(const Policy& rules, Facts& known, const Job& request, Decision& outcome,
               Trace* record)
        : Frame(rules.rulebook->slot_count, rules.settings.timezone),
          policy(rules),
          facts(known),
          asked(request),
          job(outcome.job),
          trace(record) {}

    /// Refuses the job, unless a change to it is not to blame. Returns whether it did.
    bool refuse(ProposedRefusal proposed) {
        if (update != nullptr && update->waives(proposed, job)) return false;
        if (overlooks && overlooks(proposed)) return false;
        refusal = std::move(proposed.refusal);
        return true;
    }

    /// Takes what another run on the same request did.
    void take_result(Evaluation&& other) {
        job = std::move(other.job);
        refusal = std::move(other.refusal);
        way_out = other.way_out;
        warnings = std::move(other.warnings);
        dropped_partitions = std::move(other.dropped_partitions);
        charges = std::move(other.charges);
        effects = std::move(other.effects);
        exceptions = std::move(other.exceptions);
        overridden = other.overridden;
    }

    bool is_pinned(const Field& field) const {
        return (update != nullptr && update->pinned.test(field.index)) ||
               (is_in_overdraft && field.name == "qos");
    }

    void note(const std::string& text) const {
        if (trace != nullptr) add_once(trace->notes, text);
    }

    const Policy& policy;
    Facts& facts;
    const Job& asked;
    const std::unique_ptr<Job> own_job;
    Job& job;
    Trace* trace;
    const UpdateTerms* update = nullptr;
    /// As `UpdateTerms::waives`, for a queued job that moves to an overdraft.
    std::function<bool(const ProposedRefusal&)> overlooks;
    Audited audited = Audited::run;

    std::optional<Refusal> refusal;
    /// Finds the end of the refusal's message by judging other requests, so only `conclude` calls
    /// it.
    std::string (*way_out)(Evaluation&) = nullptr;
    Messages warnings;
    /// Why each partition was taken off the job's list.
    Messages dropped_partitions;
    Charges charges;
    /// Beside a refusal by a budget.
    std::optional<OverdraftMove> overdraft_move;
    /// The job has been moved to the QOS of an overdraft, which no rule can change.
    bool is_in_overdraft = false;
    std::vector<RuleEffect> effects;
    std::vector<const PolicyException*> exceptions;
    /// Whether the job is within every cap in each of its partitions, once the limits have asked.
    std::optional<bool> is_within_caps;
    /// Each that differs, once.
    std::vector<Reading> readings;
    bool skipped_audited = false;
    /// Fields that were overwritten or cleared, of which the user may have typed some.
    FieldSet overridden;
    /// The rule that is running, to blame if an expression fails.
    const Rule* current_rule = nullptr;
};

/// Runs the rules, top to bottom.
void run_rules(Evaluation& evaluation);
/// Gives the job the best partitions, or says why each is no use.
std::optional<Refusal> run_match(const Match& match, Evaluation& evaluation);

/// Applies the limits of the declared sections, and drops partitions that could not run the job.
void apply_limits(Evaluation& evaluation);

/// One of those limits. Puts Slurm's name for the slot into the job.
std::optional<Refusal> check_reservation(Evaluation& evaluation);

/// Another. Notes the job's charges in the evaluation.
std::optional<Refusal> check_funds(Evaluation& evaluation);

/// For a job that has its bounds: notes the most that it could cost, or refuses it.
void commit_dearest_charges(Evaluation& evaluation);

/// The job's charges. In an update, only the part that is beyond what it drew before.
Charges new_charges(Evaluation& evaluation, Outcome outcome);

/// The accounts of a user, without the twins that `separate_fairshare` generates.
Names declared_accounts(const Policy& policy, const Membership& membership);

}  // namespace slurmgate
