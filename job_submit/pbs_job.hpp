// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "job_submit/job_desc.hpp"

namespace slurmgate {

/// `job`, which was read from `request`, with what the script's `#PBS` lines mean.
Job with_pbs_lines(Job job, const job_desc_msg_t& request);

/// Gives an accepted PBS job what `Job` has no member for. Leaves other jobs alone.
void finish_pbs_job(const Job& job, job_desc_msg_t& request);

}  // namespace slurmgate
