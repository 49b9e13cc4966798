// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cluster/partitions.hpp"

#include <slurm/slurm.h>

#include <span>

#include "bridge/memory.hpp"
#include "cli/cluster/libslurm.hpp"
#include "common/base/hostlist.hpp"
#include "common/base/units.hpp"

namespace slurmgate {
namespace {

// Those of the policy's own keys. Slurm prints many others differently from how it reads them.
const Names compared_attributes{"Nodes",         "Default",     "Hidden",
                                "PriorityTier",  "DefaultTime", "MaxTime",
                                "AllowAccounts", "AllowQos",    "QOS"};

// One spelling for each value, whether slurm.conf or scontrol wrote it.
std::string canonical(const std::string& key, const std::string& value) {
    if (key.ends_with("Time")) {
        if (const auto time = parse_slurm_duration(value)) return to_slurm_text(*time);
    }
    Names items = key == "Nodes" ? expand_hostlist(value).value_or(Names()) : split(lower(value));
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

Result<std::vector<PartitionLine>> running_partitions() {
    partition_info_msg_t* message = nullptr;
    if (slurm_load_partitions(0, &message, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS) {
        return failure("cannot read slurmctld's partitions: {}", last_slurm_error());
    }
    const bridge::Owned<partition_info_msg_t> owner(message, slurm_free_partition_info_msg);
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
            if (!contains(compared_attributes, key)) continue;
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
