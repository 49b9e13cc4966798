// SPDX-License-Identifier: GPL-2.0-or-later
#include <array>

#include "common/decide/evaluation.hpp"
#include "common/decide/exceptions.hpp"
#include "common/decide/fit.hpp"
#include "common/decide/hints.hpp"
#include "common/job/defaults.hpp"
#include "common/policy/site_index.hpp"

// Each refusal gives the figure, the limit and the way out.
namespace slurmgate {
namespace {

using Verdict = std::optional<Refusal>;

// The account in which the policy has the user, though the database does not yet.
const Account* awaited_account(Evaluation& evaluation, const std::string& wanted) {
    for (const auto& account : evaluation.policy.site.accounts) {
        if (!wanted.empty() && account.name != wanted) continue;
        if (account.lists(evaluation.facts.user_name(),
                          account.groups.empty() ? Names() : evaluation.facts.groups()))
            return &account;
    }
    return nullptr;
}

std::string why_no_association(Evaluation& evaluation, const Membership& membership) {
    const std::string name = effective_account(evaluation.job, evaluation.facts);
    const Names own = declared_accounts(evaluation.policy, membership);
    if (const Account* account = awaited_account(evaluation, name)) {
        return fmt::format(
            "you are a member of account {}, but Slurm has no association for you there yet; ask "
            "an administrator to run 'slurmgate apply'",
            account->name);
    }
    if (name.empty()) {
        if (!own.empty()) return "you have no default account; choose one with --account";
        return fmt::format("user {} has no account on this cluster; ask an administrator for one",
                           evaluation.facts.user_name());
    }
    if (evaluation.facts.account(name))
        return fmt::format("you are not a member of account {}", name);
    const auto guess = closest(name, own);
    return fmt::format("there is no account {}{}", name,
                       guess.empty() ? "" : " (did you mean " + guess + "?)");
}

Verdict check_membership(Evaluation& evaluation) {
    if (!evaluation.policy.site.has_access_limits()) return std::nullopt;
    const Membership* membership = evaluation.facts.membership();
    if (membership == nullptr)
        evaluation.note("the user's accounts are unknown here, so membership is not checked");
    if (membership == nullptr || association_of(evaluation.job, evaluation.facts) != nullptr)
        return std::nullopt;
    std::string message = why_no_association(evaluation, *membership);
    if (!membership->accounts.empty()) {
        message += "; your accounts: " + join(declared_accounts(evaluation.policy, *membership));
    } else if (!evaluation.job.account.empty()) {
        message += "; you have no account that works yet";
    }
    return Refusal{Cause::account, "account", message};
}

// `apply` closes the association of someone who has left the account's groups. Slurm may not
// enforce that, and would not say why.
Verdict check_suspension(Evaluation& evaluation) {
    if (evaluation.policy.site.accounts.empty()) return std::nullopt;
    Facts& facts = evaluation.facts;
    const Association* association = association_of(evaluation.job, facts);
    if (association == nullptr || !association->is_closed) return std::nullopt;
    const Account* account = evaluation.policy.index->account(association->name);
    if (account != nullptr ? account->lists(facts.user_name(), facts.groups())
                           : !evaluation.policy.site.has_access_limits())
        return std::nullopt;
    Names open;
    for (const auto& other : facts.membership()->accounts) {
        if (!other.is_closed && evaluation.policy.index->declared_name(other.name) == other.name)
            open.push_back(other.name);
    }
    const std::string reason =
        account == nullptr || account->groups.empty()
            ? fmt::format("account {} is closed to you", association->name)
            : fmt::format("account {} is for the Unix group {}, and you are no longer in it",
                          account->name, join(account->groups, " or "));
    return Refusal{Cause::account, "account",
                   open.empty() ? reason : reason + "; your accounts: " + join(open)};
}

Verdict check_qos(Evaluation& evaluation) {
    if (!evaluation.policy.site.has_access_limits()) return std::nullopt;
    const std::string qos = effective_qos(evaluation.job, evaluation.facts);
    const Association* association = association_of(evaluation.job, evaluation.facts);
    const Names* usable = association != nullptr ? &association->qos : evaluation.facts.qos_names();
    if (qos.empty() || usable == nullptr || usable->empty() || contains(*usable, qos))
        return std::nullopt;
    const Names* existing = evaluation.facts.qos_names();
    const bool exists = existing != nullptr && contains(*existing, qos);
    if (!exists && evaluation.policy.index->qos(qos) != nullptr) {
        return Refusal{Cause::qos, "qos",
                       fmt::format("QOS {} is not in Slurm's database yet; ask an administrator to "
                                   "run 'slurmgate apply'",
                                   qos)};
    }
    evaluation.way_out = usable_qos_hint;
    return Refusal{Cause::qos, "qos",
                   exists && association != nullptr
                       ? fmt::format("account {} may not use QOS {}", association->name, qos)
                       : "there is no QOS " + qos};
}

Verdict check_qos_flags(Evaluation& evaluation) {
    const Job& job = evaluation.job;
    if (!evaluation.policy.site.has_access_limits() || !job.reservation.empty() ||
        !has_qos_flag(job, QosFlag::requires_reservation, evaluation.facts,
                      &evaluation.policy.site.caps))
        return std::nullopt;
    evaluation.way_out = other_qos_hint;
    return Refusal{Cause::qos, "qos",
                   fmt::format("QOS {} is only for jobs in a reservation; add --reservation",
                               effective_qos(job, evaluation.facts))};
}

// Null stands for a partition that is unknown.
std::vector<const PartitionFacts*> judged_partitions(Evaluation& evaluation) {
    auto partitions = partitions_of(evaluation.job, evaluation.facts);
    if (partitions.empty()) partitions.push_back(nullptr);
    return partitions;
}

// Most jobs are, and then no limit needs to look at its own kind of cap.
bool is_within_caps(Evaluation& evaluation) {
    if (!evaluation.is_within_caps) {
        evaluation.is_within_caps =
            std::ranges::none_of(judged_partitions(evaluation), [&](const auto* partition) {
                return find_exceeded_cap(evaluation.policy, evaluation.job, partition,
                                         evaluation.facts, WhichCaps::all)
                    .has_value();
            });
    }
    return *evaluation.is_within_caps;
}

// A partition's QOS may replace a cap of the job's QOS or association, so the cap refuses the job
// only if it is exceeded in each of its partitions.
Verdict exceeded_everywhere(Evaluation& evaluation, WhichCaps which) {
    if (!evaluation.policy.site.has_limits() || is_within_caps(evaluation)) return std::nullopt;
    std::optional<ExceededCap> first;
    for (const auto* partition : judged_partitions(evaluation)) {
        auto exceeded = find_exceeded_cap(evaluation.policy, evaluation.job, partition,
                                          evaluation.facts, which);
        if (!exceeded) return std::nullopt;
        if (!first) first = std::move(exceeded);
    }
    first->refusal.message += first->advice;
    evaluation.way_out = first->advice.empty() ? only_other_qos_hint : other_qos_hint;
    return std::move(first->refusal);
}

Verdict check_time(Evaluation& evaluation) {
    const Job& job = evaluation.job;
    if (job.time && job.time_min > job.time) {
        return Refusal{
            Cause::time, "time",
            fmt::format(
                "--time-min={} is above the job's time limit of {}; lower it, or raise --time",
                to_text(*job.time_min), to_text(*job.time))};
    }
    return exceeded_everywhere(evaluation, WhichCaps::time);
}

Verdict check_size(Evaluation& evaluation) {
    return exceeded_everywhere(evaluation, WhichCaps::size);
}

Verdict obstacle_in(Evaluation& evaluation, const Layout& layout, const std::string& name,
                    WhichCaps caps) {
    if (const PartitionFacts* partition = find_named(layout.partitions, name)) {
        if (partition->nodes.empty())
            evaluation.note(
                "the nodes' sizes are unknown here, so the job's size is not checked against them");
        return find_obstacle(evaluation.policy, evaluation.job, *partition, evaluation.facts, caps);
    }
    if (evaluation.policy.index->partition(name) != nullptr) {
        return Refusal{Cause::partition, "partition",
                       "Slurm does not have it yet, until an administrator runs 'slurmgate apply'"};
    }
    return Refusal{Cause::partition, "partition", "it does not exist"};
}

Verdict check_partitions(Evaluation& evaluation) {
    if (!evaluation.policy.site.has_limits()) return std::nullopt;
    const bool declared = !evaluation.policy.site.partitions.empty();
    const Layout* layout = evaluation.facts.layout();
    const Names wanted = effective_partitions(evaluation.job, evaluation.facts);
    if (layout == nullptr || wanted.empty()) {
        evaluation.note("the job's partition is unknown here, so it is not checked");
        return std::nullopt;
    }
    // With one partition, the other caps have been judged there already.
    auto caps = wanted.size() == 1 ? WhichCaps::partition : WhichCaps::all;
    if (is_within_caps(evaluation)) caps = WhichCaps::none;
    Names fitting;
    Messages reasons;
    Cause cause = Cause::partition;
    for (const auto& name : wanted) {
        // Offline, a policy that declares no partitions knows only its allocations'.
        const bool judged = declared || find_named(layout->partitions, name) != nullptr;
        const auto obstacle = judged ? obstacle_in(evaluation, *layout, name, caps) : std::nullopt;
        if (!obstacle) {
            fitting.push_back(name);
            continue;
        }
        const auto& placement = evaluation.job.placement;
        if (!placement || placement->partition->name == name) cause = obstacle->cause;
        reasons.push_back(
            fmt::format("partition {} cannot run this job: {}", name, obstacle->message));
    }
    if (fitting.empty()) {
        evaluation.way_out = partition_hint;
        return Refusal{cause, "partition", join(reasons, "\n")};
    }
    if (reasons.empty() || evaluation.is_pinned(field_named("partitions"))) return std::nullopt;
    for (const auto& reason : reasons) evaluation.note(reason);
    if (evaluation.job.partitions == evaluation.asked.partitions)
        evaluation.warnings.insert(evaluation.warnings.end(), reasons.begin(), reasons.end());
    evaluation.job.partitions = std::move(fitting);
    evaluation.dropped_partitions = std::move(reasons);
    return std::nullopt;
}

struct Limit {
    Verdict (*check)(Evaluation&);
    FieldSet reads;
};

}  // namespace

Names declared_accounts(const Policy& policy, const Membership& membership) {
    Names names = names_of(membership.accounts);
    std::erase_if(names,
                  [&](const auto& name) { return policy.index->declared_name(name) != name; });
    return names;
}

void apply_limits(Evaluation& evaluation) {
    static const std::array<Limit, 10> limits{
        {{check_membership, field_set({"account"})},
         {check_suspension, fields_that_decide_fit()},
         {check_granted_qos, fields_that_decide_fit()},
         {check_qos, field_set({"account", "qos"})},
         {check_qos_flags, field_set({"qos", "reservation"})},
         {check_reservation, field_set({"account", "reservation", "time", "time_min", "begin"})},
         {check_time, field_set({"qos", "time", "time_min"})},
         {check_size, field_set({"account", "qos", "cores", "gpus", "nodes", "mem_per_node"})},
         {check_partitions, fields_that_decide_fit()},
         {check_funds, fields_that_decide_fit()}}};
    evaluation.is_within_caps.reset();
    for (const auto& limit : limits) {
        auto refusal = limit.check(evaluation);
        if (refusal && evaluation.refuse({*std::move(refusal), &limit, limit.reads})) return;
        evaluation.way_out = nullptr;
    }
}

}  // namespace slurmgate
