// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/cross_check.hpp"

#include <algorithm>
#include <set>
#include <variant>

#include "common/load/read_caps.hpp"
#include "common/load/readers.hpp"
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

void check_partition(const Partition& partition, const Site& site, const SiteIndex& index,
                     Diagnostics& diagnostics) {
    if (lower(partition.name) == "default") {
        diagnostics.error(partition.place, "slurm.conf keeps the name DEFAULT for itself",
                          "choose another name");
    }
    if (partition.max_time && partition.default_time > partition.max_time) {
        diagnostics.error(partition.place, "'default_time' is above 'max_time'");
    }
    for (const auto& account : partition.accounts) {
        if (site.accounts.empty() || account == "root" || index.account(account) != nullptr)
            continue;
        diagnostics.warning(partition.place,
                            fmt::format("the policy declares no account '{}'", account),
                            did_you_mean(account, names_of(site.accounts)));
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
        if (!partition.caps.empty())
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

void check_ancestry(const Site& site, const SiteIndex& index, Diagnostics& diagnostics) {
    for (const auto& account : site.accounts) {
        const Account* above = &account;
        for (int depth = 0; above != nullptr && depth < max_account_depth; ++depth)
            above = index.account(above->parent);
        if (above == nullptr) continue;
        diagnostics.error(account.place, fmt::format("the parents of account '{}' form a loop, or "
                                                     "go over the account depth limit of {} levels",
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

// Skipped without a `partitions` section, since Slurm's own partitions are unknown here.
void check_qos_in_use(const Site& site, Diagnostics& diagnostics) {
    if (site.partitions.empty()) return;
    std::set<std::string_view> allowed;
    for (const auto* partition : site.all_partitions()) {
        if (partition->qos.empty()) return;
        allowed.insert(partition->qos.begin(), partition->qos.end());
        for (const auto& setting : partition->slurm) {
            if (lower(setting.name) == "qos") allowed.insert(setting.value);
        }
    }
    for (const auto& qos : site.qos) {
        if (allowed.contains(qos.name)) continue;
        diagnostics.warning(qos.place, fmt::format("no partition allows QOS '{}'", qos.name),
                            "add it to a partition's 'qos', or remove it");
    }
}

// Each account whose jobs an overdraft would move needs its QOS.
void check_overdrafts(const Account& account, const SiteIndex& index, Diagnostics& diagnostics) {
    const bool has_members = !account.users.empty() || !account.groups.empty();
    const Account* payer = &account;
    for (int depth = 0; payer != nullptr && depth < max_account_depth;
         ++depth, payer = index.account(payer->parent)) {
        if (!payer->budget || !payer->budget->overdraft) continue;
        const Overdraft& overdraft = *payer->budget->overdraft;
        if (overdraft.qos.empty() || account.qos.empty() || contains(account.qos, overdraft.qos))
            continue;
        if (index.qos(overdraft.qos) == nullptr) {
            if (payer == &account)
                diagnostics.error(overdraft.place,
                                  fmt::format("there is no QOS '{}'", overdraft.qos),
                                  did_you_mean(overdraft.qos, account.qos));
        } else if (has_members) {
            diagnostics.error(
                overdraft.place,
                fmt::format(
                    "account '{}' may not use QOS '{}', where this overdraft would move its jobs",
                    account.name, overdraft.qos),
                "add that QOS to the account's 'qos'");
        }
    }
}

// The members of a group or a sub-account are unknown here, so only a near miss is reported.
void check_shares(const Account& account, Diagnostics& diagnostics) {
    constexpr std::size_t most_names_compared = 10'000;
    if (!account.budget ||
        account.budget->members.size() * account.users.size() > most_names_compared)
        return;
    Names warned;
    for (const auto& share : account.budget->members) {
        if (find_named(account.users, share.name) != nullptr || contains(warned, share.name))
            continue;
        warned.push_back(share.name);
        if (const auto guess = did_you_mean(share.name, names_of(account.users)); !guess.empty())
            diagnostics.warning(
                account.place,
                fmt::format(
                    "the budget of account '{}' has a share for '{}', who is not among its users",
                    account.name, share.name),
                guess);
    }
}

void check_former_names(const Account& account, const SiteIndex& index, Diagnostics& diagnostics) {
    for (const auto& name : account.former_names.value_or(Names())) {
        if (index.account(name) == nullptr && index.current_name(name) == account.name) continue;
        diagnostics.error(account.place, fmt::format("'formerly' names '{}', which {}", name,
                                                     index.account(name) != nullptr
                                                         ? "is still an account"
                                                         : "another account names too"));
    }
}

}  // namespace

void check_allocations(const Site& site, std::optional<Count> cores, Diagnostics& diagnostics) {
    // Allows for rounding, since percentages such as 10.1 are not exact in a double.
    constexpr double whole = 100 + 1e-6;
    double percent = 0;
    double allocated = 0;
    const Allocation* too_many = nullptr;
    for (const auto& account : site.accounts) {
        if (!account.allocation || !account.allocation->max_cores) continue;
        const auto& cap = *account.allocation->max_cores;
        const auto* share = std::get_if<Percentage>(&cap);
        if (share != nullptr) percent += share->percent;
        allocated += static_cast<double>(share != nullptr ? share->of(cores.value_or(0))
                                                          : std::get<Count>(cap));
        if (too_many == nullptr &&
            (percent > whole || (cores && allocated > static_cast<double>(*cores))))
            too_many = &*account.allocation;
    }
    if (too_many == nullptr) return;
    diagnostics.error(
        too_many->partition.place,
        percent > whole
            ? fmt::format("the allocations add up to {}% of the cluster", number_text(percent))
            : fmt::format("the allocations add up to {} cores, and the cluster has {}",
                          number_text(allocated), cores.value_or(0)),
        "lower the 'max_cores' of some of them");
}

void cross_check(const Site& site, Diagnostics& diagnostics) {
    const SiteIndex index(site);
    check_default_partition(site, diagnostics);
    check_generated_names(site, diagnostics);
    check_ancestry(site, index, diagnostics);
    for (const auto* partition : site.all_partitions())
        check_partition(*partition, site, index, diagnostics);
    for (const auto& qos : site.qos) check_preemption(qos, site, diagnostics);
    for (const auto& account : site.accounts) {
        check_account(account, diagnostics);
        check_overdrafts(account, index, diagnostics);
        check_shares(account, diagnostics);
        check_former_names(account, index, diagnostics);
    }
    check_caps(site, diagnostics);
    check_qos_in_use(site, diagnostics);
    check_tiers(site, diagnostics);
    check_allocations(site, std::nullopt, diagnostics);
}

}  // namespace slurmgate
