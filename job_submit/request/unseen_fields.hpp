// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "bridge/api/slurm.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {

/// Whether Slurm could find more CPUs in the job than the top of its range, from `NumCPUs=1-4`.
inline bool may_exceed_cpu_range(const job_desc_msg_t& request, const job_desc_msg_t& queued,
                                 Job granted) {
    const std::uint32_t most = request.max_cpus != NO_VAL ? request.max_cpus : queued.max_cpus;
    if (most == NO_VAL || most == 0) return false;
    granted.overcommit = false;
    const std::uint32_t least = request.min_cpus != NO_VAL ? request.min_cpus : queued.min_cpus;
    return std::max<Count>(least, requested_cores(granted)) > most;
}

/// A field of an update at which Slurm may stop although a `Job` shows nothing of it, or "". Some
/// are refused even when they restate what the job has.
inline std::string_view unseen_obstacle(const job_desc_msg_t& request, const job_desc_msg_t& queued,
                                        const Job& granted) {
    if (may_exceed_cpu_range(request, queued, granted)) return "NumCPUs";
    if (request.min_nodes == 0) return "NumNodes";
    if (bridge::has_implicit_max_nodes(queued.bitflags) && request.max_nodes == NO_VAL &&
        granted.min_nodes > queued.max_nodes)
        return "NumNodes";
    if (SLURM_VERSION_NUMBER >= SINCE_TASK_FOR_EACH_NODE && request.num_tasks != NO_VAL &&
        granted.min_nodes > request.num_tasks)
        return "NumTasks";
#if SLURM_VERSION_NUMBER >= SINCE_JOB_SIZE_LISTS
    if (request.job_size_str != nullptr) return "NumNodes";
#endif
    if (request.cpus_per_task == 0) return "CPUsPerTask";
    if (request.time_limit == 0 && granted.time_min) return "TimeMin";
    if (request.end_time != 0) return "EndTime";
    if (request.deadline != 0) return "Deadline";
    if (request.priority != NO_VAL && request.priority != 0) return "Priority";
    if (request.shared != NO_VAL16) return "OverSubscribe";
    if (request.contiguous != NO_VAL16 && request.contiguous >= queued.contiguous)
        return "Contiguous";
    if (request.core_spec != NO_VAL16) return "CoreSpec";
    if (request.cluster_features != nullptr) return "ClusterFeatures";
    if (request.clusters != nullptr || request.fed_siblings_viable != 0) return "Clusters";
    if (request.wckey != nullptr && *request.wckey == '\0') return "WCKey";
    if (request.ntasks_per_node != NO_VAL16) return "TasksPerNode";
    if (request.ntasks_per_socket != NO_VAL16) return "TasksPerSocket";
    return {};
}

}  // namespace slurmgate
