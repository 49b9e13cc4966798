// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/fit.hpp"

#include "common/decide/charges.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/node_fit.hpp"
#include "common/job/size.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

template <class... Args>
Refusal obstacle(Cause cause, fmt::format_string<Args...> format, Args&&... args) {
    return {cause, "partition", fmt::format(format, std::forward<Args>(args)...)};
}

std::string cores_asked(const Job& job, Count cores) {
    return counted(cores, "core") +
           (cores > requested_cores(job) ? ", as it takes whole nodes" : "");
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
    const auto balance =
        facts.balance({Fund::Kind::bank, owner->allocation->bank_qos}).value_or(Balance());
    const Charge charge = charge_per_task(policy, job, size_in(job, partition, facts).total, facts);
    for (const auto& resource : fund_resources) {
        const auto& counter = balance.*resource.counter;
        const double unspent = counter ? std::max(counter->limit - counter->used, 0.0) : 0;
        if (!counter || charge.*resource.minutes <= unspent) continue;
        return obstacle(Cause::size, "the bank of {} has {} {} left, and the job needs {}",
                        owner->name, hours_text(unspent), resource.unit,
                        needed_text(charge.*resource.minutes, resource));
    }
    return std::nullopt;
}

std::optional<Count> allocation_cap(const Allocation& allocation, Facts& facts) {
    if (!allocation.max_cores) return std::nullopt;
    if (const auto* cores = std::get_if<Count>(&*allocation.max_cores)) return *cores;
    const auto total = facts.layout()->total_cores;
    if (!total) return std::nullopt;
    return std::get<Percentage>(*allocation.max_cores).of(*total);
}

// The cluster's GPUs are not counted here, so a share of them is left to Slurm.
Caps in_counts(const Caps& caps, const Qos& qos, Facts& facts) {
    if (!qos.is_relative()) return caps;
    const Layout* layout = facts.layout();
    if (!caps.cores || layout == nullptr || !layout->total_cores) return {};
    return {.cores = Percentage{static_cast<double>(*caps.cores)}.of(*layout->total_cores)};
}

std::optional<Refusal> cap_obstacle(const Policy& policy, const Job& job,
                                    const PartitionFacts& partition, Facts& facts) {
    const Count cores = size_in(job, partition, facts).total.cores;
    const Partition* declared = policy.index->partition(partition.name);
    if (declared != nullptr && declared->max_cores_per_user &&
        cores > *declared->max_cores_per_user) {
        return obstacle(Cause::size, "it allows {} per user, and this job alone needs {}",
                        counted(*declared->max_cores_per_user, "core"), cores_asked(job, cores));
    }
    if (const Account* owner = policy.index->owner(partition.name)) {
        if (const auto cap = allocation_cap(*owner->allocation, facts); cap && cores > *cap) {
            return obstacle(Cause::size, "it gives {} {} at once, and this job alone needs {}",
                            owner->name, counted(*cap, "core"), cores_asked(job, cores));
        }
    }
    // The other caps are the same everywhere, unless the nodes' size comes into it.
    return cores > requested_cores(job) ? find_exceeded_cap(policy, job, cores, facts)
                                        : std::nullopt;
}

}  // namespace

std::optional<Duration> needed_time(const Job& job) { return job.time ? job.time : job.time_min; }

std::optional<Refusal> find_obstacle(const Policy& policy, const Job& job,
                                     const PartitionFacts& partition, Facts& facts) {
    if (auto barred = access_obstacle(job, partition, facts)) return barred;
    if (const auto time = needed_time(job); time > partition.max_time) {
        return obstacle(Cause::time, "it allows {} at most, and you asked for {}",
                        to_text(partition.max_time), to_text(*time));
    }
    if (auto capped = cap_obstacle(policy, job, partition, facts)) return capped;
    if (auto reason = node_obstacle(job, partition, facts); !reason.empty())
        return obstacle(Cause::nodes, "{}", reason);
    return bank_obstacle(policy, job, partition, facts);
}

std::optional<Refusal> find_exceeded_cap(const Policy& policy, const Job& job, Count cores,
                                         Facts& facts) {
    const auto refusal = [](std::string_view kind, const std::string& name, const std::string& cap,
                            std::string_view per, const std::string& needed) {
        return Refusal{Cause::size, "cap",
                       fmt::format("{} {} allows {}{}, and this job alone needs {}", kind, name,
                                   cap, per, needed)};
    };
    if (!policy.site.uses_database()) return std::nullopt;
    if (const Qos* qos = policy.index->qos(effective_qos(job, facts))) {
        for (const auto& [declared, per] : {std::pair{&qos->per_job, " per job"},
                                            {&qos->per_user, " per user"},
                                            {&qos->per_account, " per account"}}) {
            const Caps caps = in_counts(*declared, *qos, facts);
            if (caps.cores && cores > *caps.cores)
                return refusal("QOS", qos->name, counted(*caps.cores, "core"), per,
                               cores_asked(job, cores));
            if (caps.gpus && requested_gpus(job) > *caps.gpus) {
                return refusal("QOS", qos->name, counted(*caps.gpus, "GPU"), per,
                               counted(requested_gpus(job), "GPU"));
            }
        }
    }
    const Account* account = policy.index->account(effective_account(job, facts));
    if (account == nullptr) return std::nullopt;
    auto cap = account->max_cores_per_user;
    if (const auto* own_caps = policy.index->user_caps(account->name)) {
        if (const auto own = own_caps->find(facts.user_name()); own != own_caps->end())
            cap = own->second;
    }
    if (cap && cores > *cap)
        return refusal("account", account->name, "you " + counted(*cap, "core"), "",
                       cores_asked(job, cores));
    return std::nullopt;
}

std::size_t steps_to_fit(const Job& job) {
    constexpr std::size_t least = 50;
    return least + job.nodelist.names().size() + job.exclude.names().size() + job.constraint.size();
}

const FieldSet& fields_that_decide_fit() {
    static const FieldSet fields = field_set(
        {"account",    "qos",         "partitions",      "time",          "time_min", "nodes",
         "max_nodes",  "ntasks",      "ntasks_per_node", "cpus_per_task", "mincpus",  "cores",
         "mem",        "mem_per_cpu", "mem_per_gpu",     "gres",          "gpus",     "gpu_type",
         "constraint", "nodelist",    "exclude"});
    return fields;
}

}  // namespace slurmgate
