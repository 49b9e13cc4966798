// SPDX-License-Identifier: GPL-2.0-or-later
#include <array>

#include "common/decide/evaluation.hpp"
#include "common/decide/fit.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

// Each refusal gives the figure, the limit and the way out.
namespace slurmgate {
namespace {

using Verdict = std::optional<Refusal>;

// The account in which the policy has the user, though the database does not yet.
const Account* awaited_account(Scene& scene, const std::string& wanted) {
    for (const auto& account : scene.policy.site.accounts) {
        if (!wanted.empty() && account.name != wanted) continue;
        if (account.lists(scene.facts.user_name(),
                          account.groups.empty() ? Names() : scene.facts.groups()))
            return &account;
    }
    return nullptr;
}

std::string why_no_association(Scene& scene, const Membership& membership) {
    const std::string name = effective_account(scene.job, scene.facts);
    const Names own = declared_accounts(scene.policy, membership);
    if (const Account* account = awaited_account(scene, name)) {
        return fmt::format(
            "you are a member of account {}, but Slurm has no association for you there yet; ask "
            "an administrator to run 'slurmgate apply'",
            account->name);
    }
    if (name.empty()) {
        if (!own.empty()) return "you have no default account; choose one with --account";
        return fmt::format("user {} has no account on this cluster; ask an administrator for one",
                           scene.facts.user_name());
    }
    if (scene.facts.account(name)) return fmt::format("you are not a member of account {}", name);
    const auto guess = closest(name, own);
    return fmt::format("there is no account {}{}", name,
                       guess.empty() ? "" : " (did you mean " + guess + "?)");
}

Verdict check_membership(Scene& scene) {
    if (!scene.policy.site.uses_database()) return std::nullopt;
    const Membership* membership = scene.facts.membership();
    if (membership == nullptr)
        scene.note("the user's accounts are unknown here, so membership is not checked");
    if (membership == nullptr || association_of(scene.job, scene.facts) != nullptr)
        return std::nullopt;
    std::string message = why_no_association(scene, *membership);
    if (!membership->accounts.empty()) {
        message += "; your accounts: " + join(declared_accounts(scene.policy, *membership));
    } else if (!scene.job.account.empty()) {
        message += "; you have no account that works yet";
    }
    return Refusal{Cause::account, "account", message};
}

Verdict check_qos(Scene& scene) {
    if (!scene.policy.site.uses_database()) return std::nullopt;
    const std::string qos = effective_qos(scene.job, scene.facts);
    const Association* association = association_of(scene.job, scene.facts);
    const Names* usable = association != nullptr ? &association->qos : scene.facts.qos_names();
    if (qos.empty() || usable == nullptr || usable->empty() || contains(*usable, qos))
        return std::nullopt;
    const Names* existing = scene.facts.qos_names();
    const bool exists = existing != nullptr && contains(*existing, qos);
    if (!exists && scene.policy.index->qos(qos) != nullptr) {
        return Refusal{Cause::qos, "qos",
                       fmt::format("QOS {} is not in Slurm's database yet; ask an administrator to "
                                   "run 'slurmgate apply'",
                                   qos)};
    }
    return Refusal{
        Cause::qos, "qos",
        fmt::format("{}; you may use {}",
                    exists && association != nullptr
                        ? fmt::format("account {} may not use QOS {}", association->name, qos)
                        : "there is no QOS " + qos,
                    join(*usable))};
}

// The QOS that the user could ask for instead, for a job of this length.
Names longer_qos(Scene& scene, Duration time) {
    const Association* association = association_of(scene.job, scene.facts);
    Names names;
    for (const auto& qos : scene.policy.site.qos) {
        const bool usable = association == nullptr || contains(association->qos, qos.name);
        if (usable && qos.max_time.value_or(Duration::unlimited()) >= time)
            names.push_back(qos.name);
    }
    return names;
}

Verdict check_time(Scene& scene) {
    const Job& job = scene.job;
    if (job.time && job.time_min > job.time) {
        return Refusal{
            Cause::time, "time",
            fmt::format(
                "--time-min={} is above the job's time limit of {}; lower it, or raise --time",
                to_text(*job.time_min), to_text(*job.time))};
    }
    const auto time = needed_time(job);
    if (!time || scene.policy.site.qos.empty()) return std::nullopt;
    const Qos* qos = scene.policy.index->qos(effective_qos(job, scene.facts));
    if (qos == nullptr || !qos->max_time || time <= qos->max_time) return std::nullopt;
    // Where a rule chose the QOS, asking for another one would not help.
    const Names others =
        scene.overridden.test(field_named("qos").index) ? Names() : longer_qos(scene, *time);
    return Refusal{Cause::time, "time",
                   fmt::format("QOS {} allows {} at most, and you asked for {}; lower --time{}",
                               qos->name, to_text(*qos->max_time), to_text(*time),
                               others.empty() ? "" : ", or use QOS " + join(others, " or "))};
}

constexpr std::string_view ask_for_less = "; ask for less, or split the work into smaller jobs";

Verdict check_caps(Scene& scene) {
    auto refusal =
        find_exceeded_cap(scene.policy, scene.job, requested_cores(scene.job), scene.facts);
    if (refusal) refusal->message += ask_for_less;
    return refusal;
}

std::string way_out(Scene& scene, const Layout& layout, Cause cause) {
    Names others;
    // Where a rule chose the partitions, asking for another one would not help.
    if (!scene.overridden.test(field_named("partitions").index)) {
        for (const auto& partition : layout.partitions) {
            if (!partition.hidden &&
                !find_obstacle(scene.policy, scene.job, partition, scene.facts))
                others.push_back(partition.name);
        }
    }
    if (!others.empty()) return "; it would fit in " + join(others, " or ");
    if (cause == Cause::time) return "; lower --time";
    if (cause == Cause::size || cause == Cause::nodes) return std::string(ask_for_less);
    return "; 'slurmgate explain' shows what each partition takes";
}

Verdict obstacle_in(Scene& scene, const Layout& layout, const std::string& name) {
    if (const PartitionFacts* partition = find_named(layout.partitions, name)) {
        if (partition->nodes.empty())
            scene.note(
                "the nodes' sizes are unknown here, so the job's size is not checked against them");
        return find_obstacle(scene.policy, scene.job, *partition, scene.facts);
    }
    if (scene.policy.index->partition(name) != nullptr) {
        return Refusal{Cause::partition, "partition",
                       "Slurm does not have it yet, until an administrator runs 'slurmgate apply'"};
    }
    return Refusal{Cause::partition, "partition", "it does not exist"};
}

Verdict check_partitions(Scene& scene) {
    const bool declared = !scene.policy.site.partitions.empty();
    if (!declared && !scene.policy.site.uses_database()) return std::nullopt;
    const Layout* layout = scene.facts.layout();
    const Names wanted = effective_partitions(scene.job, scene.facts);
    if (layout == nullptr || wanted.empty()) {
        scene.note("the job's partition is unknown here, so it is not checked");
        return std::nullopt;
    }
    Names fitting;
    Names reasons;
    Cause cause = Cause::partition;
    for (const auto& name : wanted) {
        // Offline, a policy that declares no partitions knows only its allocations'.
        const bool judged = declared || find_named(layout->partitions, name) != nullptr;
        const auto obstacle = judged ? obstacle_in(scene, *layout, name) : std::nullopt;
        if (!obstacle) {
            fitting.push_back(name);
            continue;
        }
        cause = obstacle->cause;
        reasons.push_back(
            fmt::format("partition {} cannot run this job: {}", name, obstacle->message));
    }
    if (fitting.empty())
        return Refusal{cause, "partition", join(reasons, "\n") + way_out(scene, *layout, cause)};
    if (reasons.empty() || scene.is_pinned(field_named("partitions"))) return std::nullopt;
    for (const auto& reason : reasons) scene.note(reason);
    if (scene.job.partitions == scene.asked.partitions)
        scene.warnings.insert(scene.warnings.end(), reasons.begin(), reasons.end());
    scene.job.partitions = std::move(fitting);
    scene.dropped_partitions = std::move(reasons);
    return std::nullopt;
}

struct Limit {
    Verdict (*check)(Scene&);
    FieldSet reads;
};

}  // namespace

Names declared_accounts(const Policy& policy, const Membership& membership) {
    Names names = names_of(membership.accounts);
    std::erase_if(names,
                  [&](const auto& name) { return policy.index->declared_name(name) != name; });
    return names;
}

void apply_limits(Scene& scene) {
    static const std::array<Limit, 7> limits{
        {{check_membership, field_set({"account"})},
         {check_qos, field_set({"account", "qos"})},
         {check_reservation, field_set({"account", "reservation", "time", "time_min", "begin"})},
         {check_time, field_set({"qos", "time", "time_min"})},
         {check_caps, field_set({"account", "qos", "cores", "gpus"})},
         {check_partitions, fields_that_decide_fit()},
         {check_funds, fields_that_decide_fit()}}};
    for (const auto& limit : limits) {
        auto refusal = limit.check(scene);
        if (refusal && scene.object({*std::move(refusal), &limit, limit.reads})) return;
    }
}

}  // namespace slurmgate
