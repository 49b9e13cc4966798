// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/load/read_caps.hpp"

#include "common/job/resources.hpp"

namespace slurmgate {
namespace {

/// As `parse_slurm_setting` spells it.
Result<std::string> parse_cap_amount(const std::string& text, bool is_size) {
    if (lower(text) == "unlimited") return "";
    constexpr Count largest = 1'000'000'000'000'000;
    const auto amount = is_size ? parse_size(text).map([](Size size) { return size.mebibytes; })
                                : parse_count(text);
    if (amount && *amount > largest) return failure("'{}' is too large", text);
    return amount.map([](Count count) { return std::to_string(count); });
}

void add_keyed_setting(SlurmSetting setting, std::string_view key, SlurmSettings& settings,
                       Diagnostics& diagnostics) {
    if (const SlurmSetting* other = find_named(settings, setting.name)) {
        diagnostics.error(other->place,
                          fmt::format("{} is governed by the key '{}'", setting.name, key),
                          "set it in one place only");
    } else {
        settings.push_back(std::move(setting));
    }
}

void read_cap(const CapKey& key, const yaml::Node& node, SlurmSettings& settings,
              Diagnostics& diagnostics) {
    const auto add = [&](std::string name, const yaml::Node& amount) {
        const auto value = yaml::parsed(&amount, diagnostics, [&](const std::string& text) {
            return parse_cap_amount(text, key.resource->form == CappedResource::Form::size);
        });
        if (value)
            add_keyed_setting({std::move(name), *value, amount.place}, key.key, settings,
                              diagnostics);
    };
    if (!node.is_map() || key.resource->form != CappedResource::Form::count_by_type)
        return add(key.setting, node);
    for (const auto& entry : node.entries) {
        const std::string type = lower(entry.name);
        if (type.empty() || !is_alphanumeric(type, "_-.")) {
            diagnostics.error(entry.place,
                              fmt::format("'{}' is not the name of a type", entry.name),
                              "write it as in the nodes' Gres, such as h200 or 1g.10gb, or 'any'");
        } else {
            add(type == "any" ? key.setting : key.setting + ":" + type, entry.value);
        }
    }
}

}  // namespace

void read_caps(const yaml::Section& section, SettingHolder holder, bool for_members,
               SlurmSettings& settings, Diagnostics& diagnostics) {
    for (const auto& key : cap_keys(holder)) {
        const yaml::Node* node =
            key.is_for_members == for_members ? section.find(key.key) : nullptr;
        if (node != nullptr) read_cap(key, *node, settings, diagnostics);
    }
}

void read_size_keys(const yaml::Section& section, SlurmSettings& settings,
                    Diagnostics& diagnostics) {
    for (const SizeKey& row : size_keys) {
        const auto parts = section.get(row.key, [&](const std::string& text) {
            return parse_cap_amount(text, row.is_memory).and_then([&](const std::string& amount) {
                // To slurm.conf, no limit on memory is 0.
                if (amount.empty() && !row.is_memory)
                    return Result<SlurmSettings>(failure("this must be a number"));
                return parse_slurm_setting(SettingHolder::partition, row.setting,
                                           amount.empty() ? "0" : amount);
            });
        });
        if (!parts) continue;
        const Place& place = section.find(row.key)->place;
        add_keyed_setting({row.setting, parts->front().value, place}, row.key, settings,
                          diagnostics);
        // Slurm keeps one figure for the two, and drops the one for cores.
        const std::string per_core = replace_all(row.setting, "PerNode", "PerCPU");
        if (per_core != row.setting && find_named(settings, per_core) != nullptr) {
            diagnostics.error(place,
                              fmt::format("Slurm takes either '{}' or '{}'", row.key,
                                          replace_all(row.key, "per_node", "per_core")),
                              "remove one of them");
        }
    }
}

}  // namespace slurmgate
