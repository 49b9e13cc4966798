// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/plan/partition_changes.hpp"

namespace slurmgate {

/// Something that slurmctld runs with and that no file says, so that it is lost when slurmctld
/// reads its files again.
struct ManualChange {
    enum class Kind { partition, state, partition_setting, node_setting };

    Kind kind = Kind::partition;
    /// Of the partition, or of the nodes.
    std::string name;
    /// "partition batch has State=DOWN".
    std::string text;
};

/// `partitions` are the running ones, once the policy's changes are made.
std::vector<ManualChange> find_manual_changes(const PartitionFiles& files,
                                              const std::vector<PartitionLine>& partitions,
                                              const std::map<std::string, NodeSettings>& nodes);

/// The word for ReconfigFlags that keeps as much of them as it can, or "" if none is needed. With
/// `rereads_partitions`, a partition is to take a setting from the file.
std::string flag_that_keeps(const std::vector<ManualChange>& manual_changes,
                            bool rereads_partitions);

}  // namespace slurmgate
