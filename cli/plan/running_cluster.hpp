// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/controller_records.hpp"
#include "cli/slurm/controller.hpp"
#include "cli/slurm/messages.hpp"
#include "cli/slurm/queue.hpp"

namespace slurmgate {

/// slurm.conf's settings, by their keys in lower case.
using ConfSettings = std::map<std::string, std::string>;

/// What the running slurmctld has at one moment.
struct RunningCluster {
    bridge::Owned<slurm_conf_t> configuration;
    bridge::Owned<node_info_msg_t> nodes;
    ConfSettings settings;
    std::vector<PartitionLine> partitions;
    std::vector<ReservationFacts> reservations;
    /// Empty on a cluster with no database.
    ControllerRecords accounting;
    Queue queue;
};

/// `start_libslurm` comes first.
Result<RunningCluster> read_running_cluster();

}  // namespace slurmgate
