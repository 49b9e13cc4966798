// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Slurm's public interface, spelt the same way on every release.
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#include <cstdint>
#include <cstdlib>

#include "common/base/slurm_releases.hpp"

// Slurm frees these strings with its own allocator, which it exports but does not declare.
extern "C" {
char* slurm_xstrdup(const char* text);
void slurm_xfree(void** pointer);
void* slurm_xrecalloc(void** pointer, std::size_t count, std::size_t size, bool clear,
                      bool may_fail, const char* file, int line, const char* function);
}

#if SLURM_VERSION_NUMBER < SINCE_SELECT_FLAG_NAMES
// NOLINTBEGIN(readability-identifier-naming): Slurm's own names.
constexpr std::uint16_t SELECT_CPU = CR_CPU;
constexpr std::uint16_t SELECT_CORE = CR_CORE;
constexpr std::uint16_t SELECT_SOCKET = CR_SOCKET;
constexpr std::uint16_t SELECT_MEMORY = CR_MEMORY;
constexpr std::uint16_t SELECT_ONE_TASK_PER_CORE = CR_ONE_TASK_PER_CORE;
constexpr std::uint16_t SELECT_CORE_DEFAULT_DIST_BLOCK = CR_CORE_DEFAULT_DIST_BLOCK;
// NOLINTEND(readability-identifier-naming)
#endif

namespace slurmgate::bridge {

#if SLURM_VERSION_NUMBER >= SINCE_STEP_IDS
inline slurm_step_id_t whole_job(std::uint32_t job) {
    return {.sluid = 0, .job_id = job, .step_het_comp = NO_VAL, .step_id = NO_VAL};
}
#endif

inline std::uint32_t id_of(const submit_response_msg_t& response) {
#if SLURM_VERSION_NUMBER >= SINCE_STEP_IDS
    return response.step_id.job_id;
#else
    return response.job_id;
#endif
}

inline void name_job(job_desc_msg_t& update, std::uint32_t job) {
#if SLURM_VERSION_NUMBER >= SINCE_STEP_IDS
    update.step_id = whole_job(job);
#else
    update.job_id = job;
#endif
}

inline std::uint16_t allocated_cores(const node_info_t& node) {
#if SLURM_VERSION_NUMBER >= SINCE_NODE_ALLOC_CPUS
    return node.alloc_cpus;
#else
    std::uint16_t cores = 0;
    slurm_get_select_nodeinfo(node.select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              &cores);
    return cores;
#endif
}

/// Whether Slurm filled in the job's maximum node count from its number of tasks. Slurm does not
/// treat that as a range of nodes.
inline bool has_implicit_max_nodes([[maybe_unused]] std::uint64_t job_flags) {
#if SLURM_VERSION_NUMBER >= SINCE_IMPLICIT_MAX_NODES
    return (job_flags & JOB_IMPLICIT_MAX_NODES) != 0;
#else
    return false;
#endif
}

/// `count` has a 0 after its first number, and must outlive the request.
inline void set_node_count(resv_desc_msg_t& request, std::uint32_t* count) {
#if SLURM_VERSION_NUMBER >= SINCE_ONE_RESERVATION_NODE_COUNT
    request.node_cnt = *count;
#else
    request.node_cnt = count;
#endif
}

/// Takes the answer of `slurm_create_reservation`.
inline void free_reservation_name(char* name) {
#if SLURM_VERSION_NUMBER >= SINCE_XMALLOC_RESERVATION_NAME
    slurm_xfree(reinterpret_cast<void**>(&name));
#else
    std::free(name);
#endif
}

}  // namespace slurmgate::bridge

// Exported, but in no public header.
extern "C" void slurm_free_stats_response_msg(stats_info_response_msg_t* message);
#if SLURM_VERSION_NUMBER >= SINCE_STATE_REASON_STRING
extern "C" const char* slurm_job_state_reason_string(job_state_reason reason);
#else
extern "C" const char* slurm_job_reason_string(job_state_reason reason);
inline const char* slurm_job_state_reason_string(job_state_reason reason) {
    return slurm_job_reason_string(reason);
}
#endif

#if SLURM_VERSION_NUMBER >= SINCE_STEP_IDS
inline int slurm_complete_job(std::uint32_t job, std::uint32_t status) {
    auto id = slurmgate::bridge::whole_job(job);
    return slurm_complete_job(&id, status);
}
#endif

#if SLURM_VERSION_NUMBER >= SINCE_CALLS_TAKE_STEP_IDS
inline int slurm_load_job(job_info_msg_t** answer, std::uint32_t job, std::uint16_t flags) {
    return slurm_load_job(answer, slurmgate::bridge::whole_job(job), flags);
}
#endif

#if SLURM_VERSION_NUMBER >= SINCE_FREE_CONF
inline void slurm_free_ctl_conf(slurm_conf_t* configuration) { slurm_free_conf(configuration); }
#endif
