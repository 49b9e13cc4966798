// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/wanted.hpp"

#include <cmath>
#include <map>
#include <set>

#include "common/policy/cap_settings.hpp"

namespace slurmgate {
namespace {

std::string count_value(std::optional<Count> count, std::optional<Count> slurms_default = {}) {
    return count && count != slurms_default ? std::to_string(*count) : "";
}

void add_bank(const std::optional<Funds>& bank, Values& values) {
    constexpr double largest = 1e15;
    for (const auto& currency : bank_currencies) {
        const Grants* grants = bank ? bank->in(currency) : nullptr;
        values[setting::minutes_of(currency)] =
            grants != nullptr ? count_value(static_cast<Count>(std::min(
                                    whole_minutes(grants->deposited(current_instant())), largest)))
                              : "";
    }
}

// `settle` lifts the limit of a currency that the budget has, once it has noted the usage.
void lift_minutes(const std::optional<Funds>& budget, Values& values) {
    for (const auto& currency : bank_currencies) {
        if (!budget || budget->in(currency) == nullptr) values[setting::minutes_of(currency)] = "";
    }
}

void add_settings(const SlurmSettings& settings, const std::string& name, Values& values) {
    for (const auto& [key, value, place] : settings) {
        const bool is_label = key == setting::description || key == setting::organization;
        values[key] = is_label && value == name ? "" : value;
    }
}

Values qos_values(const Qos& qos) {
    Values values{{setting::priority, count_value(qos.priority, 0)},
                  {setting::usage_factor, factor_value(qos.usage_factor.value_or(1))},
                  {setting::preempt, list_value(qos.preempt)},
                  {setting::no_decay, qos.bank ? "yes" : ""}};
    add_bank(qos.bank, values);
    add_settings(settings_of(qos), qos.name, values);
    return values;
}

std::optional<Count> cores_of(const Allocation& allocation, Count cluster_cpus) {
    if (!allocation.max_cores) return std::nullopt;
    if (const auto* share = std::get_if<Percentage>(&*allocation.max_cores)) {
        return share->of(cluster_cpus);
    }
    return std::get<Count>(*allocation.max_cores);
}

Values bank_values(const Allocation& allocation, Count cluster_cpus) {
    Values values{{setting::no_decay, "yes"}};
    add_bank(allocation.bank, values);
    add_settings(settings_of(allocation), allocation.bank_qos, values);
    values[allocation.caps_each_account ? setting::cores_per_account : setting::cores] =
        count_value(cores_of(allocation, cluster_cpus));
    return values;
}

/// This QOS exists only for the partition's caps, so it keeps no others.
Values cap_qos_values(const Partition& partition, const Records& actual) {
    Values values;
    if (const auto known = actual.find(RecordId::of_qos(partition.cap_qos()));
        known != actual.end()) {
        for (const auto& [name, value] : known->second) {
            for (const auto& key : cap_keys(SettingHolder::partition)) {
                if (is_setting_of(key, name)) values[name] = "";
            }
        }
    }
    add_settings(partition.caps, partition.cap_qos(), values);
    return values;
}

void add_account(const Account& account, const Names& members, std::set<std::string>& seen,
                 Records& wanted) {
    auto& values = wanted[RecordId::of_account(account.name)];
    values[setting::shares] = count_value(account.shares, 1);
    values[setting::parent] = account.parent == root_name ? "" : account.parent;
    lift_minutes(account.budget, values);
    // A policy with no QOS does not touch the account's QOS list.
    if (!account.qos.empty()) values[setting::qos] = list_value(account.qos);
    if (!account.default_qos.empty())
        values[setting::default_qos] = account.inherits_default_qos ? "" : account.default_qos;
    add_settings(account.slurm, account.name, values);

    std::map<std::string_view, const Member*> listed;
    for (const auto& member : account.users) listed[member.name] = &member;
    for (const auto& name : members) {
        const Member member = listed.contains(name) ? *listed[name] : Member{};
        // Slurm takes the mark off the user's other associations by itself.
        const bool is_default = account.tree.empty() &&
                                (member.is_default ? *member.is_default : seen.insert(name).second);
        const auto associate = [&](const Member& entry, const std::string& partition) {
            auto& user = wanted[{RecordId::Kind::user, account.name, name, partition}];
            user[setting::shares] = count_value(entry.shares, 1);
            if (is_default) user[setting::is_default] = "yes";
            add_settings(settings_of(account, entry), name, user);
        };
        if (!member.partitions_only) associate(member, "");
        for (const auto& partition : member.partitions) associate(partition, partition.name);
    }
}

/// Gives the members whom somebody else manages those of the account's caps that they lack.
void fill_member_caps(const Account& account, const Records& actual, Records& wanted) {
    for (auto record = actual.lower_bound(RecordId::of_user(account.name, ""));
         record != actual.end() && record->first.name == account.name; ++record) {
        for (const auto& [key, value, place] : account.member_caps) {
            if (!value.empty() && !record->second.contains(key))
                wanted[record->first].try_emplace(key, value);
        }
    }
}

/// A QOS that the database had already stays with those who have it, since it may be restricted.
void grant_to_everybody(const Site& site, const Names& granted, const Records& actual,
                        Records& wanted) {
    const auto top = RecordId::of_account(root_name);
    wanted[top][setting::default_qos] = site.default_qos;
    for (const auto& [id, values] : actual) {
        const auto list = value_of(values, setting::qos);
        if (id != top && !is_own_list(list)) continue;
        Names names = split(list);
        names.insert(names.end(), granted.begin(), granted.end());
        if (std::ranges::none_of(lineage(actual, id), [&](const RecordId& above) {
                return above != top && !value_in(actual, above, setting::default_qos).empty();
            }))
            names.push_back(site.default_qos);
        wanted[id][setting::qos] = list_value(names);
    }
}

void grant_to_root(const Site& site, const Records& actual, Records& wanted) {
    const auto id = RecordId::of_user(root_name, root_name);
    if (!actual.contains(id)) return;
    Names names = usable_qos(actual, id);
    for (const auto& qos : site.qos) names.push_back(qos.name);
    wanted[id][setting::qos] = list_value(names);
    wanted[id][setting::default_qos] = site.default_qos;
}

/// The users whose default account is not for the order of the accounts to decide.
std::set<std::string> users_with_default(const Site& site, const MembersByAccount& membership,
                                         const Records& actual) {
    std::set<std::string> users;
    for (const auto& account : site.accounts) {
        for (const auto& user : account.users) {
            if (user.is_default == true) users.insert(user.name);
        }
    }
    for (const auto& [id, values] : actual) {
        const auto members = membership.find(id.name);
        if (values.contains(setting::is_default) && members != membership.end() &&
            members->second.keeps(id.user) && !members->second.leavers.contains(id.user) &&
            !contains(members->second.governed, id.user))
            users.insert(id.user);
    }
    return users;
}

/// An account that already inherits just the QOS that the policy gives it goes on doing so.
void leave_inherited(const Site& site, const Records& actual, Records& wanted) {
    Records coming;
    for (const auto& [id, values] : actual) {
        if (id.kind == RecordId::Kind::account) coming[id] = values;
    }
    std::multimap<int, RecordId> by_depth;
    for (const auto& account : site.accounts) {
        const auto id = RecordId::of_account(account.name);
        for (const auto& [key, value] : wanted.at(id)) coming[id][key] = value;
        if (actual.contains(id)) by_depth.emplace(depth_of(id.name, {&actual, &wanted}), id);
    }
    for (const auto& [depth, id] : by_depth) {
        for (const std::string key : {setting::qos, setting::default_qos}) {
            const auto asked = value_in(wanted, id, key);
            if (asked.empty()) continue;
            coming[id][key] = value_in(actual, id, key);
            const auto inherited = key == setting::qos ? list_value(usable_qos(coming, id))
                                                       : implied_default_qos(coming, id);
            if (inherited != asked) coming[id][key] = asked;
            wanted[id][key] = coming[id][key];
        }
    }
}

}  // namespace

bool declares_records(const Site& site) {
    return site.uses_database() ||
           std::any_of(site.partitions.begin(), site.partitions.end(),
                       [](const auto& partition) { return !partition.caps.empty(); });
}

std::string mended_limit(Count minutes, double lost) {
    return std::to_string(minutes - std::min(minutes, static_cast<Count>(whole_minutes(lost))));
}

Names new_open_qos(const Site& site, const Records& actual) {
    Names names = names_of(site.qos);
    std::erase_if(names, [&](const auto& name) {
        return actual.contains(RecordId::of_qos(name)) ||
               std::ranges::any_of(site.exceptions,
                                   [&](const auto& one) { return contains(one.qos, name); });
    });
    return names;
}

Records wanted_records(const Site& site, const MembersByAccount& membership, Count cluster_cpus,
                       const Records& actual, const Names& qos_to_grant) {
    Records wanted;
    for (const auto& qos : site.qos) wanted[RecordId::of_qos(qos.name)] = qos_values(qos);
    for (const auto& partition : site.partitions) {
        if (!partition.caps.empty())
            wanted[RecordId::of_qos(partition.cap_qos())] = cap_qos_values(partition, actual);
    }
    auto seen = users_with_default(site, membership, actual);
    for (const auto& account : site.accounts) {
        add_account(account, membership.at(account.name).governed, seen, wanted);
        if (account.has_external_members) fill_member_caps(account, actual, wanted);
        if (!account.allocation) continue;
        wanted[RecordId::of_qos(account.allocation->bank_qos)] =
            bank_values(*account.allocation, cluster_cpus);
    }
    if (!site.qos.empty() && !site.keeps_root_qos) {
        if (site.accounts.empty()) {
            grant_to_everybody(site, qos_to_grant, actual, wanted);
        } else {
            grant_to_root(site, actual, wanted);
        }
    }
    leave_inherited(site, actual, wanted);
    return wanted;
}

}  // namespace slurmgate
