// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/fit.hpp"

#include "common/decide/charges.hpp"
#include "common/job/component_nodes.hpp"
#include "common/job/defaults.hpp"
#include "common/job/node_fit.hpp"
#include "common/job/size.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

template <class... Args>
Refusal obstacle(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
    return {cause, "partition", fmt::format(format, std::forward<Args>(args)...)};
}

bool covers_account(const Names& list, std::string account, Facts& facts) {
    if (list.empty() || facts.release() < SINCE_ACCOUNT_LISTS_COVER_SUBACCOUNTS)
        return contains(list, account);
    for (int depth = 0; depth < max_account_depth && !account.empty(); ++depth) {
        if (contains(list, account)) return true;
        account = facts.account(account).value_or(AccountFacts()).parent;
    }
    return false;
}

}  // namespace

std::optional<Refusal> access_obstacle(const Job& job, const PartitionFacts& partition,
                                       Facts& facts) {
    // Only what the partition asks about, since a default needs the database.
    const bool lists_accounts =
        !partition.allow_accounts.empty() || !partition.deny_accounts.empty();
    const bool lists_qos = !partition.allow_qos.empty() || !partition.deny_qos.empty();
    return access_obstacle(lists_accounts ? effective_account(job, facts) : "",
                           lists_qos ? effective_qos(job, facts) : "", partition, facts);
}

std::optional<Refusal> access_obstacle(const std::string& account, const std::string& qos,
                                       const PartitionFacts& partition, Facts& facts) {
    if (!partition.open) return obstacle(Cause::partition, "it takes no new jobs at present");
    const bool allows_account = partition.allow_accounts.empty()
                                    ? !covers_account(partition.deny_accounts, account, facts)
                                    : covers_account(partition.allow_accounts, account, facts);
    if (!account.empty() && !allows_account)
        return obstacle(Cause::account, "it is not open to account {}", account);
    if (!qos.empty() && !partition.allow_qos.empty() && !contains(partition.allow_qos, qos)) {
        return obstacle(Cause::qos, "it takes QOS {}, not {}", join(partition.allow_qos, " or "),
                        qos);
    }
    if (partition.allow_qos.empty() && contains(partition.deny_qos, qos))
        return obstacle(Cause::qos, "it does not take QOS {}", qos);
    const auto is_member = [&](const std::string& group) {
        return contains(facts.groups(), group);
    };
    if (!partition.allow_groups.empty() &&
        std::none_of(partition.allow_groups.begin(), partition.allow_groups.end(), is_member)) {
        return obstacle(Cause::partition, "it is only for the groups {}",
                        join(partition.allow_groups));
    }
    return std::nullopt;
}

namespace {

// Only what is used counts here. What other jobs hold may come back, and meanwhile Slurm starts
// the job in its other partitions.
std::optional<Refusal> bank_obstacle(const Policy& policy, const Job& job,
                                     const PartitionFacts& partition, Facts& facts) {
    const Account* owner = policy.index->owner(partition.name);
    if (owner == nullptr || !owner->allocation->bank) return std::nullopt;
    const Run run = run_of(policy, job, partition, size_in(job, partition, facts), "", facts);
    for (const auto& grants : owner->allocation->bank->currencies) {
        const auto standing = standing_of(
            policy, {Fund::Kind::bank, owner->allocation->bank_qos, grants.name}, facts);
        const double unspent = standing ? std::max(standing->left(), 0.0) : 0;
        const double needed = price_of(policy, grants.name, run);
        if (!standing || needed <= unspent + rounding_margin) continue;
        return obstacle(Cause::size, "the bank of {} has {} {} left, and the job needs {}",
                        owner->name, amount_text(unspent), unit_of(grants.name),
                        cost_text(needed, grants.name));
    }
    return std::nullopt;
}

std::optional<Refusal> time_obstacle(const Policy& policy, const Job& job,
                                     const PartitionFacts& partition, Facts& facts) {
    const bool is_unbounded = partition.max_time.is_unlimited();
    // The backfill scheduler shortens a job as far as its `--time-min`.
    auto time = job.time_min ? job.time_min : job.time;
    if (!time && !is_unbounded) time = default_time(job, &partition, facts, &policy.site.caps);
    const bool is_above_default =
        !job.time && partition.default_time && time > partition.default_time;
    if ((time <= partition.max_time && !is_above_default) ||
        has_qos_flag(job, QosFlag::partition_time_limit, facts, &policy.site.caps))
        return std::nullopt;
    if (time <= partition.max_time) {
        return obstacle(Cause::time,
                        "without --time it gives a job {}, which is below your --time-min",
                        to_text(*partition.default_time));
    }
    return obstacle(Cause::time, "it allows {} at most, and {}", to_text(partition.max_time),
                    time_asked(job, *time));
}

}  // namespace

std::optional<Refusal> find_obstacle(const Policy& policy, const Job& job,
                                     const PartitionFacts& partition, Facts& facts,
                                     WhichCaps caps) {
    if (auto barred = access_obstacle(job, partition, facts)) return barred;
    if (auto too_long = time_obstacle(policy, job, partition, facts)) return too_long;
    if (auto capped = find_exceeded_cap(policy, job, &partition, facts, caps))
        return std::move(capped->refusal);
    if (auto reason = node_obstacle(job, partition, facts); !reason.empty())
        return obstacle(Cause::nodes, "{}", reason);
    if (auto reason = component_nodes_obstacle(job, partition, facts); !reason.empty())
        return obstacle(Cause::nodes, "{}", reason);
    return bank_obstacle(policy, job, partition, facts);
}

std::size_t steps_to_fit(const Job& job) {
    constexpr std::size_t least = 50;
    return least + job.nodelist.names().size() + job.exclude.names().size() +
           job.constraint.size() + job.prefer.size();
}

const FieldSet& fields_that_decide_fit() {
    static const FieldSet fields = field_set({"account", "qos", "partitions", "time", "time_min",
                                              "nodes", "cores", "gpus", "gpu_type"}) |
                                   fields_that_decide_size();
    return fields;
}

}  // namespace slurmgate
