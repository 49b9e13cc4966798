// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <vector>

#include "common/job/job.hpp"

namespace slurmgate::controller {

/// What the other components of this queued heterogeneous job ask for. Call it only from a hook.
std::vector<Job> other_components_of(const slurm_job_info_t& job);

}  // namespace slurmgate::controller
