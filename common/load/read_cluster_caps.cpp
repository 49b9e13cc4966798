// SPDX-License-Identifier: GPL-2.0-or-later
// The `limits` of a cluster file: what QOS and associations have in Slurm, by sacctmgr's names.
#include "common/load/read_caps.hpp"

namespace slurmgate {
namespace {

CapSet read_cap_set(const std::string& name, const yaml::Node* node, SettingHolder holder,
                    Diagnostics& diagnostics) {
    SlurmSettings settings;
    for (const auto& entry : yaml::entries_of(node, diagnostics)) {
        Strings items;
        for (const auto& item : yaml::scalars_of(&entry.value, diagnostics))
            items.push_back(item.text);
        if (const auto parts = parse_slurm_setting(holder, entry.name, join(items, ","))) {
            settings.insert(settings.end(), parts->begin(), parts->end());
        } else {
            diagnostics.error(entry.place, fmt::format("{}: {}", entry.name, parts.error()));
        }
    }
    CapSet set = to_cap_set(lower(name), settings);
    set.is_member = holder == SettingHolder::user;
    return set;
}

}  // namespace

CapTables read_cluster_caps(const yaml::Node& node, const std::vector<AccountFacts>& accounts,
                            Diagnostics& diagnostics) {
    static const yaml::Schema schema{"a cluster's limits", {"qos", "accounts", "users"}};
    const yaml::Section section(node, schema, diagnostics);
    const auto entries = [&](std::string_view key) -> const auto& {
        return yaml::entries_of(section.find(key), diagnostics);
    };
    CapTables tables;
    for (const auto& account : accounts) tables.accounts[account.name].parent = account.parent;
    for (const auto& entry : entries("qos"))
        tables.qos[lower(entry.name)] =
            read_cap_set(entry.name, &entry.value, SettingHolder::qos, diagnostics);
    for (const auto& entry : entries("accounts"))
        tables.accounts[lower(entry.name)].own =
            read_cap_set(entry.name, &entry.value, SettingHolder::account, diagnostics);
    for (const auto& entry : entries("users")) {
        Strings names = split(entry.name, "/");
        if (names.size() != 2 && names.size() != 3) {
            diagnostics.error(entry.place, fmt::format("'{}' names no association", entry.name),
                              "write ACCOUNT/USER, or ACCOUNT/USER/PARTITION");
            continue;
        }
        names.resize(3);
        tables.accounts[lower(names[0])].members[{names[1], names[2]}] =
            read_cap_set(names[0], &entry.value, SettingHolder::user, diagnostics);
    }
    return tables;
}

}  // namespace slurmgate
