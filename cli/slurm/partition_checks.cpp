// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/partition_checks.hpp"

#include <unistd.h>

#include <tuple>

#include "bridge/api/hostlist.hpp"
#include "bridge/api/slurm.hpp"
#include "cli/slurm/paths.hpp"
#include "common/load/sources.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate {
namespace {

void check_nodes(const Partition& partition, const NodeInventory& nodes, Diagnostics& diagnostics) {
    constexpr std::size_t most_shown = 5;
    if (partition.nodes == "ALL") return;
    auto missing = bridge::expand_hostlist(partition.nodes).value_or(Names{partition.nodes});
    std::erase_if(missing, [&](const auto& name) { return nodes.names.contains(name); });
    if (missing.empty()) return;
    const auto count = missing.size();
    missing.resize(std::min(count, most_shown));
    diagnostics.error(
        partition.place,
        fmt::format("partition {} names {} that slurm.conf lacks: {}{}", partition.name,
                    counted(count, "node"), join(missing), count > most_shown ? ", ..." : ""),
        "slurmctld would not start; correct `nodes`, or add the NodeName lines first");
}

void check_release(const Partition& partition, Diagnostics& diagnostics) {
    constexpr std::pair<const char*, SlurmRelease> newer_keys[] = {
        {"MaxCPUsPerSocket", SINCE_MAX_CPUS_PER_SOCKET},
        {"PowerDownOnIdle", SINCE_POWER_DOWN_ON_IDLE},
        {"ExclusiveTopo", SINCE_EXCLUSIVE_TOPO},
        {"Topology", SINCE_PARTITION_TOPOLOGY},
        {"Exclusive", SINCE_EXCLUSIVE_KEY}};
    for (const auto& [key, since] : newer_keys) {
        const auto* setting = find_named(partition.slurm, key);
        if (setting != nullptr && SLURM_VERSION_NUMBER < since)
            diagnostics.error(setting->place,
                              fmt::format("{} needs Slurm {} or later", key, since.to_text()));
    }
}

/// Nullopt if topology.yaml cannot be read here, which leaves it to Slurm.
std::optional<Names> topology_names() {
    const auto path = beside_slurm_conf("topology.yaml");
    if (access(path.c_str(), F_OK) != 0) return Names{"default"};
    Diagnostics unreported;
    const auto bytes = DiskSources().read(path);
    const auto file = bytes ? yaml::decode(path, *bytes, unreported) : nullptr;
    const auto root = file ? yaml::read(file, unreported) : std::nullopt;
    if (!root || !root->is_list()) return std::nullopt;
    Names names;
    for (const auto& topology : root->items) {
        if (const auto* name = find_named(topology.entries, "topology"))
            names.push_back(name->value.text);
    }
    return names;
}

void check_topology(const Partition& partition, Diagnostics& diagnostics) {
    const auto* setting = find_named(partition.slurm, "Topology");
    const auto known = setting != nullptr ? topology_names() : std::nullopt;
    if (!known || contains(*known, setting->value)) return;
    diagnostics.error(
        setting->place,
        fmt::format("this cluster has no topology {}, only {}", setting->value, join(*known)),
        "slurmctld would not start; define it in topology.yaml, beside slurm.conf, first");
}

Names weighted_resources(const std::string& weights) {
    Names names = split(lower(weights));
    for (auto& name : names) name = name.substr(0, name.find('='));
    return names;
}

bool is_tracked_on_request(const std::string& resource) {
    const auto slash = resource.find('/');
    return slash != resource.npos && resource != "fs/disk" &&
           contains(Names{"gres", "license", "bb", "fs", "ic"}, resource.substr(0, slash));
}

void check_billing(const Partition& partition, Diagnostics& diagnostics) {
    const Names built_in{"cpu", "mem", "node", "energy", "billing", "fs/disk", "vmem", "pages"};
    const auto* weights = find_named(partition.slurm, "TRESBillingWeights");
    for (const auto& resource : weights != nullptr ? weighted_resources(weights->value) : Names()) {
        if (contains(built_in, resource) || is_tracked_on_request(resource)) continue;
        diagnostics.error(weights->place,
                          fmt::format("'{}' is not a TRES such as CPU, Mem or GRES/gpu", resource),
                          "slurmctld would not start with a weight for it");
    }
}

}  // namespace

void check_partition(const Partition& partition, const NodeInventory& nodes,
                     Diagnostics& diagnostics) {
    check_nodes(partition, nodes, diagnostics);
    check_release(partition, diagnostics);
    check_topology(partition, diagnostics);
    check_billing(partition, diagnostics);
}

Names billed_tres(const std::string& weights) {
    Names names = weighted_resources(weights);
    std::erase_if(names, [](const auto& name) { return !is_tracked_on_request(name); });
    return names;
}

}  // namespace slurmgate
