// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/pbs_settings.hpp"
#include "job_submit/request/job_desc.hpp"

namespace slurmgate {

/// Gives `job`, which was read from `request`, what the script's `#PBS` lines mean.
void add_pbs_lines(const job_desc_msg_t& request, const PbsSettings& settings, Job& job);

/// Gives an accepted PBS job what `Job` has no member for. Leaves other jobs alone.
void finish_pbs_job(const Job& job, job_desc_msg_t& request);

}  // namespace slurmgate
