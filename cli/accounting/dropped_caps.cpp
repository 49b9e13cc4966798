// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/dropped_caps.hpp"

#include "common/policy/cap_settings.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

bool is_cap_of(RecordId::Kind kind, const std::string& name) {
    const auto holder = kind == RecordId::Kind::qos       ? SettingHolder::qos
                        : kind == RecordId::Kind::account ? SettingHolder::account
                                                          : SettingHolder::user;
    return std::ranges::any_of(cap_keys(holder),
                               [&](const CapKey& key) { return is_setting_of(key, name); });
}

// `wanted` also has associations that only get a QOS, and members whom somebody else manages.
bool has_governed_caps(const SiteIndex& index, const RecordId& id) {
    if (id.kind == RecordId::Kind::qos) return true;
    const Account* account = index.account(id.name);
    return account != nullptr &&
           (id.kind == RecordId::Kind::account || !account->has_external_members);
}

}  // namespace

GivenCaps lift_dropped_caps(const Site& site, const GivenCaps& earlier, Records& wanted) {
    const SiteIndex index(site);
    GivenCaps given;
    for (auto& [id, values] : wanted) {
        if (!has_governed_caps(index, id)) continue;
        for (const auto& [name, value] : values) {
            if (!value.empty() && is_cap_of(id.kind, name)) given.emplace(id, name);
        }
        for (auto cap = earlier.lower_bound({id, ""}); cap != earlier.end() && cap->first == id;
             ++cap)
            values.try_emplace(cap->second);
    }
    return given;
}

GivenCaps untouched_caps(GivenCaps earlier, const Records& wanted, const Records& actual) {
    std::erase_if(earlier, [&](const auto& cap) {
        const auto& [id, name] = cap;
        return value_in(actual, id, name).empty() ||
               (wanted.contains(id) && wanted.at(id).contains(name));
    });
    return earlier;
}

}  // namespace slurmgate
