// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>
#include <sys/types.h>

#include "common/base/calendar.hpp"
#include "common/base/result.hpp"
#include "common/job/job.hpp"

// The unfinished jobs of the running slurmctld. `start_libslurm` comes first.
namespace slurmgate {

/// One of Slurm's records. That of an array stands for all its waiting tasks.
struct QueuedJob {
    std::uint32_t id = 0;
    /// As squeue shows it: `17`, `17_3`, `17_[4-9]` or `17+1`.
    std::string label;
    uid_t uid = 0;
    /// "" if this machine has no name for the owner.
    std::string user;
    bool is_pending = false;
    /// 0 while it is held.
    Count priority = 0;
    std::string submit_host;
    /// Both only of a job that has started: when its time is up, and its list of TRES.
    Instant ends;
    std::string allocated;
    /// Slurm's name for why it waits.
    std::string reason;
    Job job;
};

using Queue = std::vector<QueuedJob>;

/// As much of the job's request as its record shows.
Job request_in(const slurm_job_info_t& info);

Result<Queue> read_queue();

/// From a list such as `cpu=4,mem=2G`. Memory is in MiB.
Count amount_in_tres(std::string_view list, std::string_view tres);

/// Where a job runs, and under which names.
struct Route {
    Names partitions;
    std::string qos;
    std::string account;

    static Route of(const Job& job) { return {job.partitions, job.qos, job.account}; }
    Job given_to(Job job) const;
    /// What differs from `old`: "partition pool and QOS short".
    std::string to_text(const Route& old) const;
};

// A failure holds just Slurm's reason.
Result<> reroute(const QueuedJob& queued, const Route& route);
enum class Hold { none, by_user, by_admin };
/// Also sets the job's AdminComment. Nullopt leaves the hold as it is.
Result<> set_hold(std::uint32_t job, std::optional<Hold> hold, std::string admin_comment);
/// That one record, also if its id is that of a whole array.
Result<> requeue_if_running(std::uint32_t job);
Result<> cancel(const QueuedJob& queued);

}  // namespace slurmgate
