// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/manual_changes.hpp"

#include "bridge/api/hostlist.hpp"
#include "cli/slurm/partition_request.hpp"

namespace slurmgate {
namespace {

void add_partition_settings(const PartitionLine& in_files, const PartitionLine& running,
                            std::vector<ManualChange>& found) {
    const auto add = [&](ManualChange::Kind kind, const std::string& key) {
        found.push_back(
            {kind, running.name,
             fmt::format("partition {} has {}={}", running.name, key, running.attribute(key))});
    };
    if (lower(in_files.attribute("State")) != lower(running.attribute("State")))
        add(ManualChange::Kind::state, "State");
    const Names keys = split(lower(join(drifting_keys(in_files, running))));
    for (const auto& [key, value] : running.attributes) {
        // Of several lines that say Default=YES, only one can hold.
        if (contains(keys, lower(key)) && key != "Exclusive" && (key != "Default" || is_yes(value)))
            add(ManualChange::Kind::partition_setting, key);
    }
}

// `drifting_keys` passes over nodes that are given as ALL or by a set.
void add_missing_nodes(const PartitionFiles& files, const PartitionLine& in_files,
                       const PartitionLine& running,
                       const std::map<std::string, NodeSettings>& nodes,
                       std::vector<ManualChange>& found) {
    if (contains(drifting_keys(in_files, running), "Nodes")) return;
    const Names has = nodes_in(running.attribute("Nodes"), files.conf, files.nodes);
    const std::set<std::string> present(has.begin(), has.end());
    Names missing = nodes_in(in_files.attribute("Nodes"), files.conf, files.nodes);
    std::erase_if(
        missing, [&](const auto& node) { return present.contains(node) || !nodes.contains(node); });
    if (!missing.empty())
        found.push_back(
            {ManualChange::Kind::partition_setting, running.name,
             fmt::format("partition {} lacks {}", running.name, bridge::fold_hostlist(missing))});
}

void add_node_settings(const PartitionFiles& files,
                       const std::map<std::string, NodeSettings>& nodes,
                       std::vector<ManualChange>& found) {
    // Such a plugin gives the nodes features of its own.
    const bool compares_features = files.conf.find("NodeFeaturesPlugins") == nullptr;
    std::map<std::string, Names> by_setting;
    for (const auto& [name, running] : nodes) {
        const auto in_files = files.nodes.settings.find(name);
        if (in_files == files.nodes.settings.end()) continue;
        if (compares_features && running.features != in_files->second.features)
            by_setting["Features=" + join(running.features, ",")].push_back(name);
        if (running.weight != in_files->second.weight)
            by_setting[fmt::format("Weight={}", running.weight)].push_back(name);
    }
    for (const auto& [setting, names] : by_setting) {
        const std::string list = bridge::fold_hostlist(names);
        found.push_back(
            {ManualChange::Kind::node_setting, list, fmt::format("node {} has {}", list, setting)});
    }
}

}  // namespace

std::vector<ManualChange> find_manual_changes(const PartitionFiles& files,
                                              const std::vector<PartitionLine>& partitions,
                                              const std::map<std::string, NodeSettings>& nodes) {
    const PartitionLine defaults = slurms_defaults(files.conf);
    const PartitionLine site_defaults = generated_defaults(files.conf);
    std::map<std::string, PartitionLine> in_files;
    for (const auto& line : files.new_lines) in_files[line.name] = filled_from(site_defaults, line);
    for (const auto& partition : site_partitions(files.conf))
        in_files[partition.name] = partition.line;
    std::vector<ManualChange> found;
    for (const auto& running : partitions) {
        if (const auto line = in_files.find(running.name); line != in_files.end()) {
            add_partition_settings(filled_from(defaults, in_force(line->second)), running, found);
            add_missing_nodes(files, line->second, running, nodes, found);
        } else {
            found.push_back({ManualChange::Kind::partition, running.name,
                             fmt::format("partition {} is in no file", running.name)});
        }
    }
    add_node_settings(files, nodes, found);
    return found;
}

std::string flag_that_keeps(const std::vector<ManualChange>& manual_changes,
                            bool rereads_partitions) {
    const auto has = [&](ManualChange::Kind kind) {
        return std::ranges::count(manual_changes, kind, &ManualChange::kind) > 0;
    };
    if (!rereads_partitions &&
        (has(ManualChange::Kind::partition) || has(ManualChange::Kind::partition_setting)))
        return "KeepPartInfo";
    return has(ManualChange::Kind::state) ? "KeepPartState" : "";
}

}  // namespace slurmgate
