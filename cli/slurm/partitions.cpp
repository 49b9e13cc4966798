// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/partitions.hpp"

#include <algorithm>
#include <map>

#include "bridge/api/hostlist.hpp"
#include "bridge/api/slurm.hpp"
#include "common/base/units.hpp"
#include "common/policy/slurm_settings.hpp"

namespace slurmgate {
namespace {

// One spelling for each value.
std::string canonical(const std::string& any_case_key, std::string value) {
    const auto key = lower(any_case_key);
    if (lower(value) == "infinite" || lower(value) == "unlimited" || value == "-1")
        return "unlimited";
    if (key == "defaulttime" || key == "maxtime") {
        if (const auto time = parse_slurm_duration(value))
            return to_slurm_text(time->rounded_up_to_minutes());
    }
    if (key.find("memper") != key.npos && value == "0") return "unlimited";
    if (key == "oversubscribe" && contains(Names{"yes", "force"}, lower(value))) value += ":4";
    const auto parsed = parse_slurm_setting(SettingHolder::partition, key, value);
    if (parsed) value = parsed->front().value;
    const bool is_unset = key.starts_with("allo")
                              ? lower(value) == "all"
                              : (key == "default" || key.starts_with("exclusive")) && value == "NO";
    if (is_unset) return {};
    const bool is_host_list = key.ends_with("nodes") && lower(value) != "all";
    Strings items =
        is_host_list ? bridge::expand_hostlist(value).value_or(Names()) : split(lower(value));
    // Slurm takes GANG from the cluster's mode.
    if (key == "preemptmode" && std::erase(items, "gang") > 0 && items.empty()) items = {"off"};
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
    return join(items);
}

}  // namespace

PartitionLine in_force(PartitionLine line) {
    const auto drop = [&](std::string_view key) {
        std::erase_if(line.attributes,
                      [&](const auto& one) { return lower(one.first) == lower(key); });
    };
    const auto value_of = [&](const char* key) { return canonical(key, line.attribute(key)); };
    if (parse_count(value_of("DefMemPerNode"))) drop("DefMemPerCPU");
    if (parse_count(value_of("MaxMemPerNode"))) drop("MaxMemPerCPU");
    if (const auto priority = value_of("Priority"); !priority.empty()) {
        drop("Priority");
        line.set("PriorityJobFactor", priority);
        line.set("PriorityTier", priority);
    }
    if (!line.attribute("Exclusive").empty()) {
        const auto kind = value_of("Exclusive");
        line.set("ExclusiveUser", kind == "user" ? "YES" : "NO");
        line.set("ExclusiveTopo", kind == "topo" ? "YES" : "NO");
        if (kind == "node" || kind == "topo") line.set("OverSubscribe", "EXCLUSIVE");
        if (kind.empty() && value_of("OverSubscribe") == "exclusive")
            line.set("OverSubscribe", "NO");
        // Only NO says something that the older keys do not.
        if (!kind.empty()) drop("Exclusive");
    } else if (SLURM_VERSION_NUMBER >= SINCE_EXCLUSIVE_KEY && value_of("ExclusiveTopo") == "yes") {
        line.set("ExclusiveUser", "NO");
        if (value_of("OverSubscribe").empty()) line.set("OverSubscribe", "EXCLUSIVE");
    }
    return line;
}

bool PartitionLine::has(std::string_view key) const {
    return std::ranges::any_of(attributes,
                               [&](const auto& one) { return lower(one.first) == lower(key); });
}

void PartitionLine::set(std::string_view key, std::string_view value) {
    std::erase_if(attributes, [&](const auto& one) { return lower(one.first) == lower(key); });
    attributes.emplace_back(key, value);
}

std::string PartitionLine::attribute(std::string_view key) const {
    for (const auto& [known, value] : attributes) {
        if (lower(known) == lower(key)) return value;
    }
    return {};
}

std::string PartitionLine::to_text() const {
    std::string text = "PartitionName=" + name;
    for (const auto& [key, value] : attributes) text += fmt::format(" {}={}", key, value);
    return text;
}

std::vector<SitePartition> site_partitions(const SlurmConf& conf) {
    std::vector<SitePartition> partitions;
    std::map<std::string, std::string> defaults;
    for (const auto* entry : conf.all("PartitionName")) {
        auto all = entry->attributes;
        if (auto old_name = all.extract("shared")) all.emplace("oversubscribe", old_name.mapped());
        all.insert(defaults.begin(), defaults.end());
        if (lower(entry->value) == "default") {
            defaults = all;
            continue;
        }
        partitions.push_back({entry->value, entry,
                              PartitionLine{entry->value, {all.begin(), all.end()}},
                              PartitionLine{"DEFAULT", {defaults.begin(), defaults.end()}}});
    }
    return partitions;
}

PartitionLine generated_defaults(const SlurmConf& conf) {
    PartitionLine defaults{"DEFAULT"};
    for (const auto* entry : conf.all("PartitionName")) {
        if (lower(entry->value) != "default" || entry->follows_generated) continue;
        for (const auto& [key, value] : entry->attributes)
            defaults.set(key == "shared" ? "oversubscribe" : key, value);
    }
    return defaults;
}

PartitionLine parse_partition_line(std::string_view text) {
    PartitionLine line;
    for (const auto& word : split(text, " ")) {
        const auto equals = word.find('=');
        if (equals == word.npos) continue;
        if (line.name.empty()) {
            line.name = word.substr(equals + 1);
        } else {
            line.attributes.emplace_back(word.substr(0, equals), word.substr(equals + 1));
        }
    }
    return line;
}

std::vector<PartitionLine> partition_lines_in(std::string_view text) {
    std::vector<PartitionLine> lines;
    for (const auto& line : split(text, "\n")) {
        if (line.starts_with("PartitionName=")) lines.push_back(parse_partition_line(line));
    }
    return lines;
}

Names differing_keys(const PartitionLine& one, const PartitionLine& other) {
    const PartitionLine left = in_force(one);
    const PartitionLine right = in_force(other);
    Names keys;
    for (const auto* line : {&left, &right}) {
        for (const auto& [key, value] : line->attributes) {
            if (canonical(key, left.attribute(key)) != canonical(key, right.attribute(key)))
                add_once(keys, lower(key));
        }
    }
    return keys;
}

Names drifting_keys(const PartitionLine& wanted, const PartitionLine& running) {
    Names keys;
    for (const auto& [key, value] : in_force(wanted).attributes) {
        const bool is_by_set = lower(key) == "nodes" &&
                               (lower(value) == "all" || !running.attribute("NodeSets").empty());
        const std::string shown = running.attribute(key);
        if (lower(key) != "state" && !is_by_set && shown != value &&
            canonical(key, shown) != canonical(key, value))
            keys.push_back(key);
    }
    return keys;
}

Names qos_named_by(const std::vector<PartitionLine>& lines) {
    Names names;
    for (const auto& line : lines) {
        for (const char* key : {"QOS", "AllowQos", "DenyQos"}) {
            for (auto& name : split(lower(line.attribute(key)))) names.push_back(std::move(name));
        }
    }
    drop_repeated(names);
    std::erase(names, "all");
    return names;
}

Messages partition_drift(const std::vector<PartitionLine>& wanted,
                         const std::vector<PartitionLine>& running) {
    Messages drift;
    for (const auto& line : wanted) {
        const PartitionLine* actual = find_named(running, line.name);
        if (actual == nullptr) {
            drift.push_back(fmt::format("partition {} is missing", line.name));
            continue;
        }
        for (const auto& key : drifting_keys(line, *actual))
            drift.push_back(fmt::format("partition {} has {}={}, not {}", line.name, key,
                                        actual->attribute(key), in_force(line).attribute(key)));
    }
    return drift;
}

}  // namespace slurmgate
