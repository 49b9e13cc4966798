// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "bridge/api/slurm.hpp"
#include "common/job/job.hpp"

namespace slurmgate {

/// `queued` is the controller's copy of the job's request, and `job` its packed record.
UpdateDetails read_update_details(const job_desc_msg_t& request, const job_desc_msg_t& queued,
                                  const slurm_job_info_t& job);

}  // namespace slurmgate
