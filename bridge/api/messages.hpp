// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>

#include "bridge/api/slurm.hpp"

// Frees Slurm's messages completely. In some releases Slurm's own free functions miss the strings
// named here, which would leak inside slurmctld on each read of the queue or the nodes.
namespace slurmgate::bridge {

/// Leaves null, so it does no harm where Slurm frees the text too.
template <class... Texts>
void free_texts(Texts*&... texts) {
    (slurm_xfree(reinterpret_cast<void**>(&texts)), ...);
}

inline void free_jobs(job_info_msg_t* jobs) {
    for (auto& job : std::span(jobs->job_array, jobs->record_count)) {
        free_texts(job.admin_comment, job.cluster_features, job.cronspec, job.prefer,
                   job.system_comment);
#if SLURM_VERSION_NUMBER >= SINCE_CONTAINER_ID
        free_texts(job.container_id);
#endif
#if SLURM_VERSION_NUMBER >= SINCE_FAILED_NODE
        free_texts(job.failed_node);
#endif
#if SLURM_VERSION_NUMBER >= SINCE_STEPMGR
        free_texts(job.resv_ports);
#endif
#if SLURM_VERSION_NUMBER >= SINCE_ALLOCATED_LICENSES
        free_texts(job.licenses_allocated);
#endif
    }
    slurm_free_job_info_msg(jobs);
}

inline void free_nodes(node_info_msg_t* nodes) {
    for (auto& node : std::span(nodes->node_array, nodes->record_count)) {
        free_texts(node.bcast_address, node.comment, node.extra);
#if SLURM_VERSION_NUMBER >= SINCE_INSTANCE_TYPE
        free_texts(node.instance_type);
#endif
#if SLURM_VERSION_NUMBER >= SINCE_GPU_SPEC
        free_texts(node.gpu_spec);
#endif
#if SLURM_VERSION_NUMBER >= SINCE_NODE_PARAMETERS
        free_texts(node.parameters);
#endif
    }
    slurm_free_node_info_msg(nodes);
}

inline void free_partitions(partition_info_msg_t* partitions) {
    for (auto& partition : std::span(partitions->partition_array, partitions->record_count))
        free_texts(partition.nodesets);
    slurm_free_partition_info_msg(partitions);
}

inline void free_reservations(reserve_info_msg_t* all) {
    for (auto& reservation : std::span(all->reservation_array, all->record_count)) {
        free_texts(reservation.groups);
#if SLURM_VERSION_NUMBER >= SINCE_RESERVATION_COMMENT
        free_texts(reservation.comment);
#endif
    }
    slurm_free_reservation_info_msg(all);
}

}  // namespace slurmgate::bridge
