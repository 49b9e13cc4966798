// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <vector>

#include "bridge/api/memory.hpp"
#include "common/base/units.hpp"

// Slurm's public messages, made inside slurmctld: its own packers fill a buffer, and its own
// unpacker reads it back, so no private record's layout matters. Call these only from a hook,
// which holds the locks on jobs, nodes and partitions, and without the accounting locks.
namespace slurmgate::controller {

bridge::Owned<partition_info_msg_t> partitions();
bridge::Owned<node_info_msg_t> nodes();

struct CoresInUse {
    /// In the order of the nodes' message.
    std::vector<Count> by_node;
    /// How many jobs had to be read, running or not.
    std::uint32_t job_count = 0;
};
/// Counted from the running jobs. The figures in the node records are stale, and Slurm's recount is
/// unsafe under a hook's read locks: it frees strings that another request may be reading.
CoresInUse cores_in_use(const node_info_msg_t& nodes);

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
