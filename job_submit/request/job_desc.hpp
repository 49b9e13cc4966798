// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <string_view>

#include "common/job/job.hpp"

// Slurm's request to a `Job` and back. A request may come from any client, so nothing in it is
// trusted. A function that reads one throws std::invalid_argument, with a message for the user,
// rather than misread a value.
namespace slurmgate {

enum class RequestKind { submit, update };

Job read_job(const job_desc_msg_t& request);

/// Whether an update names anything that a policy can see; hold and release do not.
bool names_visible_field(const job_desc_msg_t& request);

/// Lays the members that an update names over `job`. Priority, and so hold and release, are not
/// among them.
void read_update(const job_desc_msg_t& request, Job& job);

/// A job in the queue, from the controller's copy of it and its packed record.
Job read_existing_job(const job_desc_msg_t& copy, const slurm_job_info_t& info);

/// Edits `request`, which reads as `before`, so that Slurm grants `after`, which `decide` has
/// accepted. If it throws, the request is untouched.
void write_changes(const Job& before, const Job& after, job_desc_msg_t& request, RequestKind kind);

/// Names the job's own time limit in an update, so that Slurm puts no other in its place.
void restate_time_limit(job_desc_msg_t& request, std::uint32_t minutes);
/// Takes that back, if it was done. The records of an array, and the components of a heterogeneous
/// job, get one request in turn, and each has a limit of its own.
void forget_restated_time_limit(job_desc_msg_t& request);

/// Sets a variable in a batch job's environment; salloc and srun send none.
void set_job_variable(job_desc_msg_t& request, std::string_view name, std::string_view value);

/// After whatever another plugin has put there.
void add_admin_comment(std::string text, job_desc_msg_t& request);

}  // namespace slurmgate
