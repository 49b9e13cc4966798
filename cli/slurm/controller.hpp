// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <set>
#include <string>

#include "cli/slurm/generated_conf.hpp"
#include "common/base/calendar.hpp"

// The running slurmctld. `start_libslurm` comes first.
namespace slurmgate {

bool controller_is_up(const SlurmConf& conf);

struct RunningController {
    /// The settings that a policy can depend on, by key in lower case.
    std::map<std::string, std::string> settings;
    Instant booted;
};

/// A failure holds just Slurm's reason.
Result<RunningController> running_controller();

Result<std::vector<PartitionLine>> running_partitions();

/// By name.
Result<std::map<std::string, NodeSettings>> running_nodes();

// A failure of these holds just Slurm's reason.
/// `line` has all of the partition's settings, and the request has those that `keys` names.
Result<> create_partition(const PartitionLine& line, const Names& keys);
Result<> update_partition(const PartitionLine& line, const Names& keys);
/// Slurm refuses while the partition has jobs.
Result<> delete_partition(std::string name);
Result<> update_node(std::string name, const NodeSettings& settings);
Result<> reconfigure();

}  // namespace slurmgate
