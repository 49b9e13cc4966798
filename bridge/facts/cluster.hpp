// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <map>
#include <string>
#include <vector>

#include "common/job/facts.hpp"

// Partitions, nodes, reservations and jobs as facts. The plugin and the command get the same
// messages, one from the controller's packers and the other by RPC, and both read them here.
namespace slurmgate::bridge {

/// Query flags that include hidden partitions and FUTURE nodes.
constexpr std::uint16_t show_everything = SHOW_ALL | SHOW_FUTURE | SHOW_LOCAL;

/// By partition.
using IdleCores = std::map<std::string, Count>;

/// The indexes into `nodes` that the `node_inx` of a job or a partition stands for.
std::vector<std::uint32_t> node_indexes(const std::int32_t* ranges, const node_info_msg_t& nodes);

Layout read_layout(const partition_info_msg_t& partitions, const node_info_msg_t& nodes,
                   const slurm_conf_t& configuration);

/// For each node, as Slurm counted when it answered a client.
std::vector<Count> read_cores_in_use(const node_info_msg_t& nodes);
IdleCores read_idle_cores(const partition_info_msg_t& partitions, const node_info_msg_t& nodes,
                          const std::vector<Count>& in_use);

std::vector<ReservationFacts> read_reservations(const reserve_info_msg_t& reservations);

/// Suspended jobs count, as they do for Slurm's limits.
Count read_running_cores(const job_info_msg_t& jobs);

}  // namespace slurmgate::bridge
