// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/cap_settings.hpp"

#include "common/job/resources.hpp"
#include "common/yaml/section.hpp"

namespace slurmgate {
namespace {

struct CapSetting {
    std::string_view name;
    CapKind kind;
    /// "" where the setting is a list of TRES.
    std::string_view resource = {};
    /// Its name on an association, where that differs.
    std::string_view of_association = {};
};

constexpr CapSetting cap_settings[] = {
    {"MaxTRESPerJob", CapKind::per_job},
    {"MaxTRESPerNode", CapKind::per_node},
    {"MinTRESPerJob", CapKind::least_per_job},
    {"MaxTRESPerUser", CapKind::per_user},
    {"MaxTRESPerAccount", CapKind::per_account},
    {"GrpTRES", CapKind::shared},
    {"MaxTRESMinsPerJob", CapKind::minutes_per_job},
    {"MaxTRESRunMinsPerUser", CapKind::minutes_per_user},
    {"MaxTRESRunMinsPerAccount", CapKind::minutes_per_account},
    {"GrpTRESRunMins", CapKind::shared_minutes},
    {"MaxJobsPerUser", CapKind::per_user, counts::jobs, "MaxJobs"},
    {"MaxJobsPerAccount", CapKind::per_account, counts::jobs},
    {"GrpJobs", CapKind::shared, counts::jobs},
    {"MaxSubmitJobsPerUser", CapKind::per_user, counts::submitted, "MaxSubmitJobs"},
    {"MaxSubmitJobsPerAccount", CapKind::per_account, counts::submitted},
    {"GrpSubmitJobs", CapKind::shared, counts::submitted},
    {"MaxWall", CapKind::per_job, counts::wall},
    {"GrpWall", CapKind::shared, counts::wall}};

constexpr std::pair<std::string_view, QosFlag> flag_settings[] = {
    {"Flags/DenyOnLimit", QosFlag::deny_on_limit},
    {"Flags/OverPartQOS", QosFlag::over_partition_qos},
    {"Flags/PartitionMaxNodes", QosFlag::partition_max_nodes},
    {"Flags/PartitionMinNodes", QosFlag::partition_min_nodes},
    {"Flags/PartitionTimeLimit", QosFlag::partition_time_limit},
    {"Flags/Relative", QosFlag::relative},
    {"Flags/RequiresReservation", QosFlag::requires_reservation},
    {"Flags/UsageFactorSafe", QosFlag::usage_factor_safe}};

/// "" if Slurm has no such limit.
std::string setting_for(CapKind kind, std::string_view resource, SettingHolder holder) {
    for (const auto& row : cap_settings) {
        if (row.kind != kind || row.resource != (is_tres(resource) ? "" : resource)) continue;
        if (row.resource.empty()) return fmt::format("{}/{}", row.name, resource);
        const bool is_renamed = holder != SettingHolder::qos && !row.of_association.empty();
        return std::string(is_renamed ? row.of_association : row.name);
    }
    return {};
}

std::vector<CapKey> make_cap_keys(SettingHolder holder) {
    std::vector<CapKey> keys;
    for (const auto& resource : resources) {
        const auto add = [&](std::string_view prefix, std::string_view suffix, CapKind kind,
                             bool is_governed, bool is_for_members = false) {
            if (auto name = setting_for(kind, resource.slurm_name, holder); !name.empty())
                keys.push_back({fmt::format("{}{}{}", prefix, resource.key, suffix),
                                std::move(name), &resource, kind, is_for_members, is_governed});
        };
        if (holder == SettingHolder::qos) {
            add("max_", "_per_job", CapKind::per_job, resource.is_always_governed);
            add("max_", "_per_user", CapKind::per_user, resource.is_always_governed);
            add("max_", "_per_account", CapKind::per_account, resource.is_always_governed);
            add("min_", "_per_job", CapKind::least_per_job, false);
            continue;
        }
        add("max_", "_per_job", CapKind::per_job, false);
        // Shared limits, since a QOS's limit for each user would replace an association's.
        if (holder == SettingHolder::user) {
            add("max_", "", CapKind::shared, resource.slurm_name == "cpu");
        } else {
            add("max_", "_per_user", CapKind::shared, false, true);
            add("max_", "_per_account", CapKind::shared, false);
        }
    }
    return keys;
}

void add_missing(const SlurmSettings& fallback, SlurmSettings& settings) {
    for (const auto& setting : fallback) {
        if (find_named(settings, setting.name) == nullptr) settings.push_back(setting);
    }
}

SlurmSettings with_lifted(SlurmSettings settings, SettingHolder holder) {
    for (const auto& key : cap_keys(holder)) {
        if (key.is_always_governed) add_missing({{key.setting, ""}}, settings);
    }
    return settings;
}

std::optional<Count> amount_in(const std::string& value, std::string_view resource) {
    if (value.empty()) return std::nullopt;
    if (resource != counts::wall) return parse_count(value).value_or(0);
    return parse_slurm_duration(value).value_or(Duration()).whole_minutes().count();
}

CapSet allocation_caps(const Allocation& allocation) {
    CapSet set = to_cap_set(allocation.bank_qos, settings_of(allocation));
    if (!allocation.max_cores) return set;
    Cap cap{allocation.caps_each_account ? CapKind::per_account : CapKind::shared, "cpu"};
    if (const auto* share = std::get_if<Percentage>(&*allocation.max_cores)) {
        cap.percent = share->percent;
    } else {
        cap.amount = std::get<Count>(*allocation.max_cores);
    }
    set.caps.push_back(std::move(cap));
    return set;
}

bool sets_a_cap(const AccountCaps& account) {
    const auto has_amount = [](const CapSet& set) {
        return std::ranges::any_of(set.caps,
                                   [](const Cap& cap) { return cap.amount || cap.percent; });
    };
    return has_amount(account.own) || has_amount(account.each_member) ||
           std::ranges::any_of(account.members,
                               [&](const auto& entry) { return has_amount(entry.second); });
}

AccountCaps account_caps(const Account& account) {
    const auto of_member = [&](const Member& member) {
        CapSet set = to_cap_set(account.name, settings_of(account, member));
        set.is_member = true;
        return set;
    };
    AccountCaps caps{account.parent, to_cap_set(account.name, account.slurm)};
    // Only Slurm knows what caps such members have.
    if (account.has_external_members) return caps;
    caps.each_member = of_member({});
    for (const auto& user : account.users) {
        if (!user.slurm.empty()) caps.members[{user.name, ""}] = of_member(user);
        for (const auto& partition : user.partitions)
            caps.members[{user.name, partition.name}] = of_member(partition);
    }
    return caps;
}

}  // namespace

const std::vector<CapKey>& cap_keys(SettingHolder holder) {
    static const auto qos = make_cap_keys(SettingHolder::qos);
    static const auto account = make_cap_keys(SettingHolder::account);
    static const auto user = make_cap_keys(SettingHolder::user);
    return holder == SettingHolder::account ? account : holder == SettingHolder::user ? user : qos;
}

std::string why_no_cap(SettingHolder holder, const std::string& key) {
    const Strings words = split(key, "_");
    if (words.size() != 4 || words[2] != "per" || !contains(Names{"max", "min"}, words[0]) ||
        !contains(Names{"job", "user", "account"}, words[3]))
        return {};
    const auto resource = std::ranges::find(resources, words[1], &CappedResource::key);
    if (resource == resources.end()) return {};
    if (!is_tres(resource->slurm_name) && (words[3] == "job" || words[0] == "min"))
        return "Slurm counts jobs only for a user or an account, and only up to a maximum";
    if (words[0] == "min")
        return "Slurm enforces a minimum only for each job, and only on a QOS or a partition";
    if (holder != SettingHolder::user) return {};
    return words[3] == "user" ? fmt::format("for one user, write max_{}", words[1])
                              : "that is a key of the account";
}

bool is_setting_of(const CapKey& key, std::string_view setting) {
    return setting == key.setting || (key.resource->form == CappedResource::Form::count_by_type &&
                                      setting.starts_with(key.setting + ":"));
}

CapSet to_cap_set(std::string name, const SlurmSettings& settings) {
    CapSet set{std::move(name)};
    for (const auto& [key, value, place] : settings) {
        for (const auto& [flag_name, flag] : flag_settings) {
            if (key == flag_name) set.set(flag);
        }
        if (key == "LimitFactor" && !value.empty())
            set.factor = yaml::parse_amount(value).value_or(1);
        const auto slash = key.find('/');
        const auto head = std::string_view(key).substr(0, slash);
        for (const auto& row : cap_settings) {
            if (head != row.name && head != row.of_association) continue;
            const std::string resource =
                row.resource.empty() ? key.substr(slash + 1) : std::string(row.resource);
            set.caps.push_back({row.kind, resource, amount_in(value, resource)});
        }
    }
    return set;
}

SlurmSettings to_settings(const CapSet& set, SettingHolder holder) {
    SlurmSettings settings;
    for (const auto& [kind, resource, amount, percent] : set.caps) {
        if (!amount) continue;
        settings.push_back({setting_for(kind, resource, holder),
                            resource == counts::wall
                                ? to_slurm_text(Duration(std::chrono::minutes(*amount)))
                                : std::to_string(*amount)});
    }
    for (const auto& [name, flag] : flag_settings) {
        if (set.has(flag)) settings.push_back({std::string(name), "yes"});
    }
    if (set.factor) settings.push_back({"LimitFactor", fmt::format("{}", *set.factor)});
    return settings;
}

SlurmSettings settings_of(const Qos& qos) {
    SlurmSettings settings = with_lifted(qos.slurm, SettingHolder::qos);
    const bool has_time = qos.max_time && !qos.max_time->is_unlimited();
    add_missing({{"MaxWall", has_time ? to_slurm_text(qos.max_time->rounded_up_to_minutes()) : ""}},
                settings);
    return settings;
}

SlurmSettings settings_of(const Account& account, const Member& member) {
    SlurmSettings settings = member.slurm;
    add_missing(account.member_caps, settings);
    return with_lifted(std::move(settings), SettingHolder::user);
}

SlurmSettings settings_of(const Allocation& allocation) {
    SlurmSettings settings = allocation.slurm;
    add_missing(allocation.partition.caps, settings);
    add_missing({{"GrpTRES/cpu", ""}, {"MaxTRESPerUser/cpu", ""}, {"MaxTRESPerAccount/cpu", ""}},
                settings);
    return settings;
}

CapTables declared_caps(const Site& site) {
    CapTables tables;
    for (const auto& qos : site.qos) tables.qos[qos.name] = to_cap_set(qos.name, settings_of(qos));
    for (const auto& partition : site.partitions) {
        std::string& qos = tables.partition_qos[partition.name];
        if (const auto* named = find_named(partition.slurm, "QOS")) qos = named->value;
        if (partition.caps.empty()) continue;
        qos = partition.cap_qos();
        tables.qos[qos] = to_cap_set(qos, with_lifted(partition.caps, SettingHolder::qos));
    }
    for (const auto& account : site.accounts) {
        tables.accounts[account.name] = account_caps(account);
        if (!account.allocation) continue;
        const Allocation& allocation = *account.allocation;
        tables.partition_qos[allocation.partition.name] = allocation.bank_qos;
        tables.qos[allocation.bank_qos] = allocation_caps(allocation);
    }
    tables.caps_accounts = std::ranges::any_of(
        tables.accounts, [](const auto& entry) { return sets_a_cap(entry.second); });
    return tables;
}

}  // namespace slurmgate
