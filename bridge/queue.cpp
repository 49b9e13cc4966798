// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/queue.hpp"

#include <span>

#include "bridge/memory.hpp"
#include "common/decide/charges.hpp"

// Exported, but in no public header.
extern "C" char* slurm_bit_fmt_full(void* bits);

namespace slurmgate::bridge {
namespace {

GresList gres_in(const char* text) { return parse_gres(view_of(text)).value_or(GresList()); }

// As much of the request as its cost depends on.
Job costed_job(const slurm_job_info_t& info) {
    const auto count = [](std::uint32_t raw) {
        return raw > 0 && raw < NO_VAL ? std::optional<Count>(raw) : std::nullopt;
    };
    Job job{.account = lower(view_of(info.account)),
            .qos = lower(view_of(info.qos)),
            .partitions = split(view_of(info.partition)),
            .array = array_indexes(info),
            .min_nodes = count(info.num_nodes),
            .ntasks = count(info.num_tasks),
            .min_cores = count(info.num_cpus),
            // Slurm's count of CPUs already has the tasks in it.
            .overcommit = true,
            .gres = gres_in(info.tres_per_node),
            .tres_per_job = gres_in(info.tres_per_job),
            .tres_per_socket = gres_in(info.tres_per_socket),
            .tres_per_task = gres_in(info.tres_per_task),
            .constraint = std::string(view_of(info.features))};
    if (info.time_limit == INFINITE) job.time = Duration::unlimited();
    if (info.time_limit < NO_VAL) job.time = Duration(std::chrono::minutes(info.time_limit));
    if (info.shared == JOB_SHARED_NONE) job.sharing = Sharing::exclusive;
    if ((info.bitflags & JOB_MEM_SET) != 0 && info.pn_min_memory == 0) job.mem = Size{};
    for (const auto& entry : split(view_of(info.cpus_per_tres))) {
        job.cpus_per_gpu = gpu_count(gres_in(entry.c_str()));
    }
    return job;
}

}  // namespace

std::string array_indexes(const slurm_job_info_t& job) {
    const std::string_view text = view_of(job.array_task_str);
    if (text.find("...") == text.npos || job.array_bitmap == nullptr) return std::string(text);
    return take_text(slurm_bit_fmt_full(job.array_bitmap));
}

Charges read_queue_charges(const job_info_msg_t& jobs, const Policy& policy, Facts& facts) {
    Charges total;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        if ((info.job_state & JOB_STATE_BASE) == JOB_PENDING)
            add_to(total, charges_of(policy, costed_job(info), facts));
    }
    return total;
}

std::vector<std::string_view> admin_comments(const job_info_msg_t& jobs) {
    std::vector<std::string_view> comments;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        if (info.admin_comment != nullptr) comments.emplace_back(info.admin_comment);
    }
    return comments;
}

}  // namespace slurmgate::bridge
