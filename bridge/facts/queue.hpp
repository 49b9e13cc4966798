// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The jobs in Slurm's queue.
#include <slurm/slurm.h>

#include <string_view>
#include <vector>

#include "common/job/facts.hpp"

namespace slurmgate::bridge {

/// The tasks that a record stands for, or "". Slurm cuts its own text off at 64 characters.
std::string array_indexes(const slurm_job_info_t& job);

/// As much of the request as its size and its cost depend on.
Job costed_job(const slurm_job_info_t& info);

/// As squeue shows it: `17`, `17_3`, `17_[4-9]` or `17+1`.
std::string label_of(const slurm_job_info_t& info);

/// By partition; a job with several counts in each.
using WaitingJobs = std::map<std::string, Count>;
WaitingJobs read_waiting_jobs(const job_info_msg_t& jobs);

/// The admin comments of the jobs in any state. The views point into `jobs`.
std::vector<std::string_view> admin_comments(const job_info_msg_t& jobs);

}  // namespace slurmgate::bridge
