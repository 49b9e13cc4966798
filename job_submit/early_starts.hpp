// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include "job_submit/controller/facts.hpp"

// A requeued job does not pass the plugin. Slurm makes it wait two minutes, in which `settle` holds
// it if its budget cannot pay. No update may cut either wait short.
namespace slurmgate {

inline bool releases(const job_desc_msg_t& request) {
    return request.priority != NO_VAL && request.priority != 0;
}

/// Why the update would let a job start that its budget does not cover.
std::optional<std::string> why_not_start_early(const Policy& policy, const slurm_job_info_t& job,
                                               const job_desc_msg_t& request,
                                               controller::ControllerFacts& facts);

}  // namespace slurmgate
