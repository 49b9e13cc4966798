// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/queue.hpp"

#include <limits>
#include <span>

#include "bridge/api/memory.hpp"
#include "common/job/geometry.hpp"

// Exported, but in no public header.
extern "C" char* slurm_bit_fmt_full(void* bits);

namespace slurmgate::bridge {
namespace {

GresList gres_in(const char* text) { return parse_gres(view_of(text)).value_or(GresList()); }

}  // namespace

Job costed_job(const slurm_job_info_t& info) {
    const auto count = []<class Raw>(Raw raw) {
        return raw > 0 && raw < std::numeric_limits<Raw>::max() - 1 ? std::optional<Count>(raw)
                                                                    : std::nullopt;
    };
    Job job{
        .account = lower(view_of(info.account)),
        .qos = lower(view_of(info.qos)),
        .partitions = split(view_of(info.partition)),
        .reservation = std::string(view_of(info.resv_name)),
        .array = array_indexes(info),
        .min_nodes = count(info.num_nodes),
        .max_nodes = has_implicit_max_nodes(info.bitflags) ? std::nullopt : count(info.max_nodes),
        .ntasks = count(info.num_tasks),
        .ntasks_per_node = count(info.ntasks_per_node),
        .ntasks_per_core = count(info.ntasks_per_core),
        .ntasks_per_gpu = count(info.ntasks_per_tres),
        .cpus_per_task = count(info.cpus_per_task),
        .mincpus = count(info.pn_min_cpus),
        .min_cores = count(info.num_cpus),
        .sockets_per_node = count(info.sockets_per_node),
        .threads_per_core = count(info.threads_per_core),
        .gres = gres_in(info.tres_per_node),
        .tres_per_job = gres_in(info.tres_per_job),
        .tres_per_socket = gres_in(info.tres_per_socket),
        .tres_per_task = gres_in(info.tres_per_task),
        .constraint = std::string(view_of(info.features)),
        .exclude = std::string(view_of(info.exc_nodes)),
        .spread_job = (info.bitflags & SPREAD_JOB) != 0,
        .use_min_nodes = (info.bitflags & USE_MIN_NODES) != 0};
    // The record does not show --overcommit, except by having fewer CPUs than tasks.
    job.overcommit = job.min_cores < job.ntasks;
    // It shows tasks also for a job that gave none, and which thus gets all of its --mincpus.
    if ((info.bitflags & JOB_NTASKS_SET) == 0 && job.mincpus > job.cpus_per_task &&
        !job.ntasks_per_gpu)
        job.ntasks.reset();
    if (info.time_limit == INFINITE) job.time = Duration::unlimited();
    if (info.time_limit < NO_VAL) job.time = Duration(std::chrono::minutes(info.time_limit));
    if (info.shared == JOB_SHARED_NONE) job.sharing = Sharing::exclusive;
    if ((info.bitflags & JOB_CPUS_SET) == 0 && job.cpus_per_task == 1U) job.cpus_per_task.reset();
    if ((info.bitflags & JOB_MEM_SET) != 0)
        ((info.pn_min_memory & MEM_PER_CPU) != 0 ? job.mem_per_cpu : job.mem) =
            Size{info.pn_min_memory & ~MEM_PER_CPU};
    if (info.cpus_per_tres != nullptr) job.cpus_per_gpu = gpu_count(gres_in(info.cpus_per_tres));
    if (const Count each = gpu_count(gres_in(info.mem_per_tres)); each > 0)
        job.mem_per_gpu = Size{each};
    return job;
}

std::string array_indexes(const slurm_job_info_t& job) {
    const std::string_view text = view_of(job.array_task_str);
    if (text.find("...") == text.npos || job.array_bitmap == nullptr) return std::string(text);
    return take_text(slurm_bit_fmt_full(job.array_bitmap));
}

std::string label_of(const slurm_job_info_t& info) {
    if (info.het_job_id != 0) return fmt::format("{}+{}", info.het_job_id, info.het_job_offset);
    if (info.array_task_str != nullptr)
        return fmt::format("{}_[{}]", info.array_job_id, info.array_task_str);
    return info.array_task_id != NO_VAL
               ? fmt::format("{}_{}", info.array_job_id, info.array_task_id)
               : std::to_string(info.job_id);
}

WaitingJobs read_waiting_jobs(const job_info_msg_t& jobs) {
    WaitingJobs waiting;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        if ((info.job_state & JOB_STATE_BASE) != JOB_PENDING || info.priority == 0) continue;
        const Count tasks =
            info.array_task_str == nullptr ? 1 : array_size({.array = array_indexes(info)});
        for (const auto& partition : split(view_of(info.partition))) waiting[partition] += tasks;
    }
    return waiting;
}

std::vector<std::string_view> admin_comments(const job_info_msg_t& jobs) {
    std::vector<std::string_view> comments;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        if (info.admin_comment != nullptr) comments.emplace_back(info.admin_comment);
    }
    return comments;
}

}  // namespace slurmgate::bridge
