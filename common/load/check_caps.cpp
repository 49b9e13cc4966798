// SPDX-License-Identifier: GPL-2.0-or-later
// In Slurm one limit replaces another, so a cap can undo one that stands elsewhere in the policy.
#include "common/job/resources.hpp"
#include "common/load/read_caps.hpp"

namespace slurmgate {
namespace {

const Cap* find_cap(const CapSet& set, CapKind kind, std::string_view resource) {
    const auto found = std::ranges::find_if(set.caps, [&](const Cap& cap) {
        return cap.kind == kind && cap.resource == resource && cap.amount;
    });
    return found != set.caps.end() ? &*found : nullptr;
}

bool takes_qos(const Partition& partition, const Qos& qos) {
    return partition.qos.empty() || contains(partition.qos, qos.name);
}

void check_minimums(const CapSet& set, const Place& place, Diagnostics& diagnostics) {
    for (const Cap& least : set.caps) {
        if (least.kind != CapKind::least_per_job || !least.amount) continue;
        for (const auto kind : {CapKind::per_job, CapKind::per_user, CapKind::per_account}) {
            const Cap* most = find_cap(set, kind, least.resource);
            if (most == nullptr || most->amount >= least.amount) continue;
            diagnostics.warning(
                place, fmt::format("no job could run here: it needs at least {}, and may "
                                   "have {} at most",
                                   amount_text(least.resource, *least.amount), *most->amount));
        }
    }
}

/// The cap of `replaced` that `cap` would loosen if it took its place, or null.
const Cap* loosened_by(const Cap& cap, const CapSet& replaced) {
    const Cap* other = find_cap(replaced, cap.kind, cap.resource);
    if (other == nullptr || !cap.amount) return nullptr;
    const bool is_looser = cap.kind == CapKind::least_per_job ? cap.amount < other->amount
                                                              : cap.amount > other->amount;
    return is_looser ? other : nullptr;
}

// That is how a site grants an exception, so it is no error.
void check_account_caps(const Account& account, const std::vector<CapSet>& of_qos,
                        Diagnostics& diagnostics) {
    const CapSet own = to_cap_set(account.name, account.slurm);
    for (const CapSet& qos : of_qos) {
        if (own.caps.empty() || qos.has(QosFlag::relative) || !contains(account.qos, qos.name))
            continue;
        for (const Cap& cap : qos.caps) {
            const Cap* other = is_tres(cap.resource) && cap.kind == CapKind::per_job
                                   ? loosened_by(cap, own)
                                   : nullptr;
            if (other == nullptr) continue;
            diagnostics.warning(
                account.place,
                fmt::format("under QOS '{}', a job of this account may have {}, and not only {}",
                            qos.name, amount_text(cap.resource, cap.amount.value_or(0)),
                            amount_text(cap.resource, other->amount.value_or(0))),
                "in Slurm a QOS's cap replaces the account's; lower it, or keep the account out of "
                "that QOS");
        }
    }
}

void check_loosening(const Partition& partition, const CapSet& own, const CapSet& qos,
                     Diagnostics& diagnostics) {
    if (qos.has(QosFlag::relative) || qos.has(QosFlag::over_partition_qos)) return;
    for (const Cap& cap : own.caps) {
        const Cap* other = loosened_by(cap, qos);
        if (other == nullptr) continue;
        const bool is_least = cap.kind == CapKind::least_per_job;
        const char* per = cap.kind == CapKind::per_user      ? "user"
                          : cap.kind == CapKind::per_account ? "account"
                                                             : "job";
        diagnostics.error(
            partition.place,
            fmt::format("this partition's {} of {} per {} would loosen the {} of QOS '{}'",
                        is_least ? "minimum" : "cap", amount_text(cap.resource, *cap.amount), per,
                        cap.resource == "mem" ? to_text(Size{*other->amount})
                                              : std::to_string(*other->amount),
                        qos.name),
            fmt::format(
                "in Slurm a partition's cap replaces the QOS's; {} it, or keep that QOS out",
                is_least ? "raise" : "lower"));
    }
}

bool sets(const SlurmSettings& settings, std::string_view name) {
    const SlurmSetting* setting = find_named(settings, name);
    return setting != nullptr && !setting->value.empty();
}

/// Whether an association of the account, or one above it, limits the cores in use.
bool limits_cores(const Account& account, const Site& site) {
    constexpr std::string_view cores = "GrpTRES/cpu";
    const auto has_cap = [&](const Member& member) { return sets(member.slurm, cores); };
    if (sets(account.member_caps, cores) ||
        std::ranges::any_of(account.users, [&](const Member& user) {
            return has_cap(user) || std::ranges::any_of(user.partitions, has_cap);
        }))
        return true;
    for (const Account* above = &account; above != nullptr;
         above = find_named(site.accounts, above->parent)) {
        if (sets(above->slurm, cores)) return true;
    }
    return false;
}

/// Whether MaxTRESPerAccount would limit the allocation just as GrpTRES does, and replace nothing.
bool can_cap_each_account(const Account& owner, const Site& site) {
    constexpr std::string_view cores = "MaxTRESPerAccount/cpu";
    const Allocation& allocation = *owner.allocation;
    return allocation.partition.accounts.size() == 1 && !sets(settings_of(allocation), cores) &&
           std::ranges::none_of(site.accounts,
                                [&](const Account& other) { return other.parent == owner.name; }) &&
           std::ranges::none_of(site.qos, [&](const Qos& qos) {
               return takes_qos(allocation.partition, qos) && sets(qos.slurm, cores);
           });
}

}  // namespace

void check_caps(const Site& site, Diagnostics& diagnostics) {
    std::vector<CapSet> of_qos;
    for (const auto& qos : site.qos)
        check_minimums(of_qos.emplace_back(to_cap_set(qos.name, qos.slurm)), qos.place,
                       diagnostics);
    for (const auto& account : site.accounts) {
        if (account.tree.empty()) check_account_caps(account, of_qos, diagnostics);
    }
    for (const auto* partition : site.all_partitions()) {
        if (partition->caps.empty()) continue;
        const CapSet own = to_cap_set(partition->name, partition->caps);
        check_minimums(own, partition->place, diagnostics);
        for (std::size_t index = 0; index < of_qos.size(); ++index) {
            if (takes_qos(*partition, site.qos[index]))
                check_loosening(*partition, own, of_qos[index], diagnostics);
        }
    }
}

void settle_caps(Site& site, Diagnostics& diagnostics) {
    for (auto& account : site.accounts) {
        if (!account.allocation || !account.allocation->max_cores) continue;
        Allocation& allocation = *account.allocation;
        const Names& users = allocation.partition.accounts;
        const auto capped = std::ranges::find_if(users, [&](const std::string& name) {
            const Account* user = name == account.name ? &account : find_named(site.accounts, name);
            return user != nullptr && limits_cores(*user, site);
        });
        if (capped == users.end()) continue;
        allocation.caps_each_account = can_cap_each_account(account, site);
        if (allocation.caps_each_account) continue;
        diagnostics.warning(
            allocation.partition.place,
            fmt::format("on this allocation, Slurm lets 'max_cores' replace the caps on cores of "
                        "account '{}' and its users",
                        *capped),
            "they hold if one account alone uses the allocation, under QOS that have no "
            "'max_cores_per_account'; or give the allocation a 'max_cores_per_user'");
    }
    site.caps = declared_caps(site);
}

}  // namespace slurmgate
