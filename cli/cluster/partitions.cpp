// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cluster/partitions.hpp"

#include <slurm/slurm.h>

#include <algorithm>
#include <map>
#include <span>

#include "bridge/memory.hpp"
#include "cli/cluster/messages.hpp"
#include "common/base/hostlist.hpp"
#include "common/base/units.hpp"
#include "common/policy/slurm_settings.hpp"

namespace slurmgate {
namespace {

// scontrol prints these differently from how Slurm reads them, or not at all. State is an
// operator's to change.
const Names uncompared_attributes{
    "State",           "Priority",      "CpuBind",     "DefCpuPerGPU",   "DefMemPerGPU",
    "PowerDownOnIdle", "ResumeTimeout", "SuspendTime", "SuspendTimeout", "SelectTypeParameters"};

// One spelling for each value, whether slurm.conf or scontrol wrote it.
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
    const bool is_unset =
        key.starts_with("allow") ? lower(value) == "all" : key == "default" && value == "NO";
    if (is_unset) return {};
    const bool is_host_list = key.ends_with("nodes") && lower(value) != "all";
    Names items = is_host_list ? expand_hostlist(value).value_or(Names()) : split(lower(value));
    // Slurm takes GANG from the cluster's mode.
    if (key == "preemptmode") std::erase(items, "gang");
    std::sort(items.begin(), items.end());
    return join(items);
}

}  // namespace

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

Names differing_keys(const PartitionLine& left, const PartitionLine& right) {
    Names keys;
    for (const auto* line : {&left, &right}) {
        for (const auto& [key, value] : line->attributes) {
            if (canonical(key, left.attribute(key)) != canonical(key, right.attribute(key)))
                add_once(keys, lower(key));
        }
    }
    return keys;
}

Result<std::vector<PartitionLine>> running_partitions() {
    const auto loaded = load_partitions(SHOW_ALL | SHOW_LOCAL);
    if (!loaded) return failure("cannot read slurmctld's partitions: {}", loaded.error());
    const auto& message = *loaded;
    std::vector<PartitionLine> lines;
    for (auto& partition : std::span(message->partition_array, message->record_count)) {
        auto& line = lines.emplace_back(PartitionLine{partition.name});
        for (const auto& word :
             split(bridge::take_text(slurm_sprint_partition_info(&partition, 1)), " \n")) {
            const auto equals = word.find('=');
            if (equals != word.npos)
                line.attributes.emplace_back(word.substr(0, equals), word.substr(equals + 1));
        }
    }
    return lines;
}

Names partition_drift(const std::vector<PartitionLine>& wanted,
                      const std::vector<PartitionLine>& running) {
    Names drift;
    for (const auto& line : wanted) {
        const PartitionLine* actual = find_named(running, line.name);
        if (actual == nullptr) {
            drift.push_back(fmt::format("partition {} is missing", line.name));
            continue;
        }
        for (const auto& [key, value] : line.attributes) {
            if (contains(uncompared_attributes, key)) continue;
            const bool by_set = value == "ALL" || !actual->attribute("NodeSets").empty();
            const auto shown = actual->attribute(key);
            if ((key == "Nodes" && by_set) || canonical(key, shown) == canonical(key, value))
                continue;
            drift.push_back(
                fmt::format("partition {} has {}={}, not {}", line.name, key, shown, value));
        }
    }
    return drift;
}

}  // namespace slurmgate
