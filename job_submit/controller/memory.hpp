// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include "bridge/memory.hpp"

// Slurm's public messages, made inside slurmctld: its own packers fill a buffer, and its own
// unpacker reads it back, so no private record's layout matters. Call these only from a hook,
// which holds the locks on jobs, nodes and partitions, and without the accounting locks.
namespace slurmgate::controller {

bridge::Owned<partition_info_msg_t> partitions();
bridge::Owned<node_info_msg_t> nodes();
/// With each node's allocated cores brought up to date, which is slower.
bridge::Owned<node_info_msg_t> nodes_with_usage();
bridge::Owned<reserve_info_msg_t> reservations();
constexpr uid_t anyone = NO_VAL;
bridge::Owned<job_info_msg_t> jobs_of(uid_t owner);

/// Holds exactly one job.
bridge::Owned<job_info_msg_t> describe_job(void* record);
/// Reads the job's script and environment from disk, and so makes Slurm log an error for a job
/// from salloc or srun, which has neither.
bridge::Owned<job_desc_msg_t> copy_job(void* record);

/// Operators, admins, SlurmUser and root.
bool is_operator(uid_t uid);
bool is_coordinator(uid_t uid, char* account);

}  // namespace slurmgate::controller
