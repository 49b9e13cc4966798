// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/dropped_caps.hpp"

#include "common/policy/cap_settings.hpp"

namespace slurmgate {
namespace {

bool is_remembered_cap(RecordId::Kind kind, const std::string& name) {
    const auto holder = kind == RecordId::Kind::qos       ? SettingHolder::qos
                        : kind == RecordId::Kind::account ? SettingHolder::account
                                                          : SettingHolder::user;
    return std::ranges::any_of(cap_keys(holder), [&](const CapKey& key) {
        return is_setting_of(key, name) && !(key.is_always_governed && key.setting == name);
    });
}

// `wanted` also has associations that only get a QOS, and members whom somebody else manages.
bool has_governed_caps(const SiteIndex& index, const RecordId& id) {
    if (id.kind == RecordId::Kind::qos) return true;
    const Account* account = index.account(id.name);
    return account != nullptr &&
           (id.kind == RecordId::Kind::account || !account->has_external_members);
}

}  // namespace

void lift_dropped_caps(const SiteIndex& index, const GivenCaps& earlier, const Records& actual,
                       Records& wanted) {
    for (const auto& [where, value] : caps_held_by(actual, earlier)) {
        const auto& [id, name] = where;
        if (wanted.contains(id) && has_governed_caps(index, id)) wanted[id].try_emplace(name);
    }
}

GivenCaps caps_given_by(const SiteIndex& index, const Records& wanted) {
    GivenCaps given;
    for (const auto& [id, values] : wanted) {
        if (!has_governed_caps(index, id)) continue;
        for (const auto& [name, value] : values) {
            if (!value.empty() && is_remembered_cap(id.kind, name))
                given.emplace(SettingId(id, name), value);
        }
    }
    return given;
}

GivenCaps caps_held_by(const Records& records, GivenCaps caps) {
    std::erase_if(caps, [&](const auto& cap) {
        const auto& [where, value] = cap;
        return value_in(records, where.first, where.second) != value;
    });
    return caps;
}

}  // namespace slurmgate
