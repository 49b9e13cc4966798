// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/decide.hpp"

#include <numeric>

#include "common/decide/fit.hpp"
#include "common/decide/qos_list.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

#include "common/decide/bounds.hpp"
#include "common/decide/interactive.hpp"
#include "common/decide/judge.hpp"
#include "common/decide/overdraft.hpp"
#include "common/decide/slurm_refusals.hpp"
#include "common/decide/spares.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_partitions_per_job = 1000;

const Field& account_field() {
    static const Field& field = field_named("account");
    return field;
}

std::optional<Refusal> check_request(const Evaluation& evaluation) {
    static const std::size_t qos_bit = field_named("qos").index;
    if (evaluation.asked.pbs && !evaluation.asked.pbs->refusal.empty())
        return Refusal{Cause::policy, "pbs", evaluation.asked.pbs->refusal};
    const bool judges_qos = evaluation.policy.site.has_access_limits() ||
                            evaluation.policy.rulebook->reads.test(qos_bit);
    if (judges_qos && contains(evaluation.asked.qos, ',') &&
        evaluation.facts.release() < SINCE_QOS_LISTS) {
        return Refusal{
            Cause::qos, "qos",
            fmt::format("this cluster takes one QOS per job, and you asked for {}; choose one",
                        evaluation.asked.qos)};
    }
    if (evaluation.asked.partitions.size() > max_partitions_per_job) {
        return Refusal{Cause::partition, "partition",
                       fmt::format("the job is over the partition list limit of {} names",
                                   max_partitions_per_job)};
    }
    if (evaluation.asked.het_index) {
        if (auto excess =
                too_many_listed_nodes(evaluation.asked, evaluation.facts.other_components))
            return Refusal{Cause::policy, "nodes", *std::move(excess)};
    }
    // Slurm checks this only at submission, and a bound may have excluded the nodes.
    const Job& job = evaluation.job;
    if (evaluation.update != nullptr && !evaluation.update->is_baseline &&
        (job.nodelist != evaluation.update->old.nodelist ||
         job.exclude != evaluation.update->old.exclude) &&
        job.nodelist.names().size() - count_common(job.nodelist.names(), job.exclude.names()) <
            nodes_taken_of_list(job)) {
        return Refusal{Cause::nodes, "nodes",
                       fmt::format("the job would need {}, but it stays off {}; if the policy "
                                   "chose that, the job would break a rule there",
                                   job.nodelist.text(), job.exclude.text())};
    }
    // Slurm reads some lists that we do not, whose nodes no rule would see.
    for (const NodeList* list : {&evaluation.asked.nodelist, &evaluation.asked.exclude}) {
        if (list->text().empty() || !list->names().empty()) continue;
        if (const auto count = count_hosts(list->text()); !count)
            return Refusal{Cause::policy, "nodes",
                           "the job's list of nodes cannot be read: " + count.error()};
    }
    return std::nullopt;
}

// Returns whether the policy failed.
bool attempt(Evaluation& evaluation, void (*part)(Evaluation&), Messages& faults) {
    const auto fail = [&](const std::exception& error, bool may_pass) {
        const Rule* rule = std::exchange(evaluation.current_rule, nullptr);
        const std::string where =
            rule != nullptr ? fmt::format("rule '{}'", rule->label) : "a limit";
        faults.push_back(fmt::format("{}{} failed: {}",
                                     rule != nullptr ? rule->place.to_text() + ": " : "", where,
                                     error.what()));
        if (may_pass && evaluation.policy.settings.accept_on_error) return true;
        evaluation.refusal =
            Refusal{Cause::error, rule != nullptr ? rule->name : "error",
                    fmt::format("the site's policy could not judge this job, because "
                                "{} failed: {}; please tell an administrator",
                                where, error.what())};
        return true;
    };
    try {
        part(evaluation);
        return false;
    } catch (const FactPending&) {
        throw;
    } catch (const expr::StepsExhausted& error) {
        return fail(error, false);
    } catch (const std::runtime_error& error) {
        return fail(error, true);
    }
}

// Whether Slurm would take the job under the twin.
bool twin_can_stand_in(const std::string& twin, const std::string& qos, Evaluation& evaluation) {
    const Job& job = evaluation.job;
    const Membership* membership = evaluation.facts.membership();
    const Association* association =
        membership != nullptr ? find_named(membership->accounts, twin) : nullptr;
    if (association == nullptr || !contains(association->qos, qos)) return false;
    if (const auto* all = job.reservation.empty() ? nullptr : evaluation.facts.reservations()) {
        const ReservationFacts* reservation = find_named(*all, job.reservation);
        if (reservation != nullptr && !reservation->accounts.empty() &&
            !contains(reservation->accounts, twin))
            return false;
    }
    const auto partitions = partitions_of(job, evaluation.facts);
    return std::none_of(partitions.begin(), partitions.end(), [&](const auto* partition) {
        return access_obstacle(twin, qos, *partition, evaluation.facts).has_value();
    });
}

// The rules and limits see only the declared account, whichever of its twins the job is to be in.
void move_to_fairshare_tree(Evaluation& evaluation) {
    const SiteIndex& index = *evaluation.policy.index;
    evaluation.overridden.set(account_field().index);
    const Qos* qos = index.qos(effective_qos(evaluation.job, evaluation.facts));
    if (qos == nullptr || qos->separate_fairshare.empty()) return;
    std::string twin =
        twin_name(effective_account(evaluation.job, evaluation.facts), qos->separate_fairshare);
    if (index.account(twin) == nullptr || !twin_can_stand_in(twin, qos->name, evaluation)) return;
    if (evaluation.trace != nullptr) {
        evaluation.note(
            fmt::format("QOS {} has a fairshare of its own, so the job runs under account {}",
                        qos->name, twin));
    }
    evaluation.job.account = std::move(twin);
    if (effective_qos(evaluation.job, evaluation.facts) != qos->name)
        evaluation.job.qos = qos->name;
}

void run_rules_and_limits(Evaluation& evaluation, bool with_limits, Messages& faults) {
    const auto untouched = copy_if(evaluation.policy.settings.accept_on_error, evaluation.job);
    if (attempt(evaluation, run_rules, faults) && untouched) {
        // Half of the rules' edits could be worse than none.
        evaluation.job = *untouched;
        evaluation.warnings.clear();
    }
    if (evaluation.refusal || !with_limits) return;
    // A rule may have set a list.
    if (!has_qos_list(evaluation)) {
        attempt(evaluation, apply_limits, faults);
        return;
    }
    judge_under_each_qos(evaluation, [&](Evaluation& one) { attempt(one, apply_limits, faults); });
}

void judge_as_asked(Evaluation& evaluation, bool with_limits, Messages& faults) {
    const auto request = copy_if(evaluation.policy.index->has_overdraft_qos(), evaluation.job);
    run_rules_and_limits(evaluation, with_limits, faults);
    if (!evaluation.overdraft_move) return;
    judge_in_overdraft(evaluation, *request,
                       [&](Evaluation& moved) { run_rules_and_limits(moved, true, faults); });
}

void judge_under_one_qos(Evaluation& evaluation, bool with_limits, Messages& faults) {
    const std::string given_account = evaluation.job.account;
    evaluation.job.account = evaluation.policy.index->declared_name(given_account);
    // A failure under another placement becomes a refusal, or passes as the first did.
    const Outcomes outcomes = judge_and_bound(evaluation, [&](Evaluation& one) {
        Messages unreported;
        judge_as_asked(one, with_limits, &one == &evaluation ? faults : unreported);
    });
    if (!evaluation.refusal && with_limits &&
        (outcomes == Outcomes::may_differ || !faults.empty()) &&
        evaluation.policy.index->has_funds())
        attempt(evaluation, commit_dearest_charges, faults);
    if (evaluation.refusal || !evaluation.policy.index->has_fairshare_trees()) return;
    if (evaluation.is_pinned(account_field())) {
        evaluation.job.account = given_account;
    } else {
        attempt(evaluation, move_to_fairshare_tree, faults);
    }
}

// Spares most requests a copy, which is the largest cost in a decision.
bool is_normal(const Job& job) {
    return job.partitions.size() <= 1 && job.account == lower(job.account) &&
           job.qos == normal_qos(job.qos);
}

void normalise(Job& job) {
    job.account = lower(job.account);
    job.qos = normal_qos(job.qos);
    drop_repeated(job.partitions);
}

std::optional<std::string> override_notice(const Field& field, const Evaluation& evaluation) {
    const auto typed = field.as_typed(evaluation.asked, evaluation.zone());
    if (!typed) return std::nullopt;
    const auto final = field.as_typed(evaluation.job, evaluation.zone());
    if (typed == final) return std::nullopt;
    std::string option = "--" + field.label();
    if (!field.type.is(expr::Kind::boolean) || typed != "true") option += "=" + *typed;
    return final ? fmt::format("the site's policy changed your {} to {}", option, *final)
                 : "the site's policy dropped your " + option;
}

}  // namespace

bool is_exempt(const Policy& policy, Facts& facts) {
    const Names& exempt = policy.settings.exempt;
    return std::any_of(exempt.begin(), exempt.end(),
                       [&](const std::string& name) { return facts.caller_is(name); });
}

Job normalised(Job job) {
    normalise(job);
    return job;
}

void judge(Evaluation& evaluation, bool with_limits, Messages& faults) {
    evaluation.refusal = check_request(evaluation);
    if (evaluation.refusal) return;
    if (!has_qos_list(evaluation)) return judge_under_one_qos(evaluation, with_limits, faults);
    judge_under_each_qos(evaluation,
                         [&](Evaluation& one) { judge_under_one_qos(one, with_limits, faults); });
}

void conclude(Evaluation& evaluation, Decision& decision) {
    if (evaluation.refusal && evaluation.way_out != nullptr) {
        const std::string hint = evaluation.way_out(evaluation);
        evaluation.refusal->message += hint;
    }
    // Also an `add` ends a choice of licences.
    if (evaluation.asked.licenses.is_choice)
        evaluation.overridden.set(field_named("licenses").index);
    std::size_t left = evaluation.refusal ? 0 : evaluation.overridden.count();
    for (std::size_t index = 0; left > 0; ++index) {
        if (!evaluation.overridden[index]) continue;
        --left;
        if (auto notice = override_notice(job_fields()[index], evaluation))
            evaluation.warnings.push_back(*std::move(notice));
    }
    if (evaluation.job.external && !evaluation.refusal && !evaluation.job.benchmark_options.empty())
        evaluation.warnings.emplace_back(
            "an --external job runs nothing, so its --benchmark options do nothing");
    decision.refusal = std::move(evaluation.refusal);
    decision.warnings = std::move(evaluation.warnings);
    decision.charges = std::move(evaluation.charges);
    decision.effects = std::move(evaluation.effects);
    decision.exceptions = std::move(evaluation.exceptions);
    decision.skipped_audited = evaluation.skipped_audited;
}

Decision unless_exempt(const Policy& policy, const Job& untouched, Facts& facts, Trace* trace,
                       const std::function<Decision()>& body) {
    try {
        if (!is_exempt(policy, facts)) return body();
        if (trace != nullptr)
            trace->notes.push_back(
                fmt::format("{} is exempt from the policy", facts.caller_name()));
        return {.job = untouched};
    } catch (const FactPending& pending) {
        return {.refusal = Refusal{Cause::busy, "busy", pending.what()}, .job = untouched};
    }
}

namespace {

Decision decide_submission(const Policy& policy, const Job& request, Facts& facts, Trace* trace,
                           Audited audited) {
    return unless_exempt(policy, request, facts, trace, [&] {
        const auto respelled = copy_if(!is_normal(request), request);
        if (respelled) normalise(*respelled);
        const Job& asked = respelled ? *respelled : request;
        Decision decision{.job = asked};
        Evaluation evaluation(policy, facts, asked, decision, trace);
        evaluation.audited = audited;
        judge(evaluation, true, decision.faults);
        if (!evaluation.refusal) evaluation.refusal = check_client_follows(evaluation);
        if (!evaluation.refusal)
            evaluation.refusal = check_slurmctld_survives(evaluation.job, facts.release());
        // What `#PBS` lines give a job is an edit too, although it came before the rules.
        static const Job blank;
        if (!evaluation.refusal && (asked.pbs || !evaluation.effects.empty()))
            evaluation.refusal =
                check_edits_fit(asked.pbs ? blank : asked, evaluation.job, facts.release());
        conclude(evaluation, decision);
        return decision;
    });
}

// Rules, caps and budgets see the job with its spares.
[[gnu::noinline]] Decision decide_with_spares(const Policy& policy, const Job& request,
                                              Facts& facts, Trace* trace, Audited audited) {
    const auto larger = with_spares(request, policy);
    if (!larger)
        return {.refusal = Refusal{Cause::request, "spares", larger.error()}, .job = request};
    Decision decision =
        decide_submission(policy, *larger ? **larger : request, facts, trace, audited);
    if (*larger && decision.refusal)
        decision.refusal->message += fmt::format("\nthe job was judged with its {}",
                                                 counted(added_spares(**larger), "spare node"));
    return decision;
}

}  // namespace

Decision decide(const Policy& policy, const Job& request, Facts& facts, Trace* trace,
                Audited audited) {
    return request.benchmark_options.empty()
               ? decide_submission(policy, request, facts, trace, audited)
               : decide_with_spares(policy, request, facts, trace, audited);
}

}  // namespace slurmgate
