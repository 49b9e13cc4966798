// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/plan/running_cluster.hpp"

// What the running slurmctld's partitions need to follow a new slurmgate.conf.
namespace slurmgate {

struct PartitionChange {
    enum class Action { add, change, remove };

    Action action = Action::change;
    /// All that the partition is to have.
    PartitionLine line;
    /// The keys that can be changed in place, and those that take a reconfigure.
    Names live_keys;
    Names reread_keys;
};

using PartitionChanges = std::vector<PartitionChange>;

struct PartitionFiles {
    const SlurmConf& conf;
    const NodeInventory& nodes;
    /// The lines of the present slurmgate.conf, and all that the policy declares.
    std::vector<PartitionLine> old_lines;
    std::vector<PartitionLine> new_lines;
};

/// A setting that neither of the two gives stays as it is, and so does the state.
PartitionChanges compare_partitions(const PartitionFiles& files, const RunningCluster& running);

std::vector<PartitionLine> changed_by(const PartitionChanges& changes,
                                      std::vector<PartitionLine> lines);

/// The line with what `defaults` has beside it.
PartitionLine filled_from(const PartitionLine& defaults, PartitionLine line);

}  // namespace slurmgate
