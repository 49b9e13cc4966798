// SPDX-License-Identifier: GPL-2.0-or-later
#include <set>

#include "common/policy/loading.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

bool allows(const Partition& partition, const std::string& qos) {
    return partition.qos.empty() || contains(partition.qos, qos);
}

void check_default_partition(const Site& site, Diagnostics& diagnostics) {
    const Partition* found = nullptr;
    for (const auto& partition : site.partitions) {
        if (!partition.is_default) continue;
        if (found != nullptr) {
            diagnostics.error(partition.place,
                              fmt::format("'{}' is already the default partition", found->name));
        } else if (!site.default_qos.empty() && !allows(partition, site.default_qos)) {
            diagnostics.error(
                partition.place,
                fmt::format("the default partition does not allow the default QOS '{}'",
                            site.default_qos),
                "add it to the partition's 'qos', or choose another 'default_qos'");
        }
        found = &partition;
    }
    if (found == nullptr && !site.partitions.empty()) {
        diagnostics.warning(
            site.partitions.front().place, "no partition has 'default: true'",
            "unless slurm.conf has a default or a rule sets one, a job without -p is refused");
    }
}

void check_partition(const Partition& partition, const Site& site, Diagnostics& diagnostics) {
    if (lower(partition.name) == "default") {
        diagnostics.error(partition.place, "slurm.conf keeps the name DEFAULT for itself",
                          "choose another name");
    }
    if (partition.max_time && partition.default_time > partition.max_time) {
        diagnostics.error(partition.place, "'default_time' is above 'max_time'");
    }
    for (const auto& account : partition.accounts) {
        if (site.accounts.empty() || account == "root" ||
            find_named(site.accounts, account) != nullptr)
            continue;
        diagnostics.warning(partition.place,
                            fmt::format("the policy declares no account '{}'", account),
                            did_you_mean(account, names_of(site.accounts)));
    }
    if (!partition.max_cores_per_user) return;
    for (const auto& qos : site.qos) {
        if (!allows(partition, qos.name) || !qos.per_user.cores ||
            qos.per_user.cores >= partition.max_cores_per_user)
            continue;
        diagnostics.error(
            partition.place,
            fmt::format("this partition's cap of {} cores per user would loosen the {} of QOS '{}'",
                        *partition.max_cores_per_user, *qos.per_user.cores, qos.name),
            "in Slurm a partition's cap replaces the QOS's; lower it, or keep that QOS out");
    }
}

void check_generated_names(const Site& site, Diagnostics& diagnostics) {
    const auto check = [&](const auto& declared, const std::string& name,
                           const std::string& source) {
        if (const auto* clash = find_named(declared, name)) {
            diagnostics.error(clash->place,
                              fmt::format("the name '{}' is taken by {}", name, source),
                              "choose another name");
        }
    };
    for (const auto& partition : site.partitions) {
        if (partition.max_cores_per_user)
            check(site.qos, partition.cap_qos(), "the cap of partition " + partition.name);
    }
    for (const auto& account : site.accounts) {
        if (!account.allocation) continue;
        check(site.qos, account.allocation->bank_qos, "the allocation of " + account.name);
        check(site.partitions, account.allocation->partition.name,
              "the allocation of " + account.name);
    }
}

// slurmdbd refuses a QOS that would preempt itself, however indirectly.
void check_preemption(const Qos& qos, const Site& site, Diagnostics& diagnostics) {
    std::set<std::string> reached;
    for (Names open = qos.preempt; !open.empty();) {
        const std::string name = std::move(open.back());
        open.pop_back();
        if (!reached.insert(name).second) continue;
        const Names& next = find_named(site.qos, name)->preempt;
        open.insert(open.end(), next.begin(), next.end());
    }
    if (reached.contains(qos.name)) {
        diagnostics.error(
            qos.place,
            fmt::format("QOS '{}' would preempt itself, directly or through others", qos.name));
    }
}

void check_ancestry(const Site& site, Diagnostics& diagnostics) {
    const SiteIndex index(site);
    for (const auto& account : site.accounts) {
        const Account* above = &account;
        for (int depth = 0; above != nullptr && depth < max_account_depth; ++depth)
            above = index.account(above->parent);
        if (above == nullptr) continue;
        diagnostics.error(
            account.place,
            fmt::format(
                "the parents of account '{}' form a loop, or go over the limit of {} levels",
                account.name, max_account_depth));
    }
}

void check_account(const Account& account, Diagnostics& diagnostics) {
    if (!account.qos.empty() && !contains(account.qos, account.default_qos)) {
        diagnostics.error(account.place,
                          fmt::format("the account's default QOS '{}' is not among its 'qos'",
                                      account.default_qos));
    }
    if (account.name == "root") {
        diagnostics.error(account.place, "the account 'root' is Slurm's own",
                          "choose another name");
    }
}

}  // namespace

void cross_check(const Site& site, Diagnostics& diagnostics) {
    check_default_partition(site, diagnostics);
    check_generated_names(site, diagnostics);
    check_ancestry(site, diagnostics);
    for (const auto* partition : site.all_partitions())
        check_partition(*partition, site, diagnostics);
    for (const auto& qos : site.qos) check_preemption(qos, site, diagnostics);
    for (const auto& account : site.accounts) check_account(account, diagnostics);
}

}  // namespace slurmgate
