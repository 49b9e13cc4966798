// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/request/update_details.hpp"

#include "bridge/api/memory.hpp"

namespace slurmgate {
namespace {

Names named_keys(const job_desc_msg_t& request) {
    const bool names_spec = request.core_spec != NO_VAL16;
    const bool is_thread_spec =
        request.core_spec != INFINITE16 && (request.core_spec & CORE_SPEC_THREAD) != 0;
    Names keys;
    for (const auto& [key, is_named] : std::initializer_list<std::pair<const char*, bool>>{
             {"CPUsPerTask", request.cpus_per_task != NO_VAL16},
             {"EndTime", request.end_time != 0},
             {"Deadline", request.deadline != 0},
             // A priority of 0 is a hold.
             {"Priority", request.priority != NO_VAL && request.priority != 0},
             {"OverSubscribe", request.shared != NO_VAL16},
             {"Contiguous", request.contiguous != NO_VAL16},
             {"CoreSpec", names_spec && !is_thread_spec},
             {"ThreadSpec", names_spec && is_thread_spec},
             {"ClusterFeatures", request.cluster_features != nullptr},
             {"Clusters", request.clusters != nullptr || request.fed_siblings_viable != 0},
             {"WCKey", request.wckey != nullptr},
             {"TasksPerNode", request.ntasks_per_node != NO_VAL16},
             {"TasksPerSocket", request.ntasks_per_socket != NO_VAL16}}) {
        if (is_named) keys.emplace_back(key);
    }
    return keys;
}

}  // namespace

UpdateDetails read_update_details(const job_desc_msg_t& request, const job_desc_msg_t& queued,
                                  const slurm_job_info_t& job) {
    UpdateDetails details{.keys = named_keys(request), .has_zero_time = request.time_limit == 0};
    details.has_unasked_cpus = (queued.bitflags & JOB_CPUS_SET) == 0 && queued.cpus_per_task > 1 &&
                               queued.cpus_per_task != NO_VAL16;
    if (request.num_tasks != NO_VAL) details.ntasks = request.num_tasks;
    const std::uint32_t most = request.max_cpus != NO_VAL ? request.max_cpus : queued.max_cpus;
    if (most != NO_VAL && most != 0) details.max_cores = most;
    if (bridge::has_implicit_max_nodes(queued.bitflags) && request.max_nodes == NO_VAL)
        details.implied_max_nodes = queued.max_nodes;
#if SLURM_VERSION_NUMBER >= SINCE_JOB_SIZE_LISTS
    details.lists_sizes = request.job_size_str != nullptr;
#endif
    if (job.het_job_id != 0 &&
        parse_count(bridge::view_of(request.job_id_str)) == Count{job.het_job_id})
        details.het_job = std::to_string(job.het_job_id);
    return details;
}

}  // namespace slurmgate
