// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/running_gpus.hpp"

#include <span>

#include "bridge/api/memory.hpp"
#include "common/job/gres.hpp"

namespace slurmgate::bridge {

std::map<uid_t, Count> read_running_gpus(const job_info_msg_t& jobs) {
    std::map<uid_t, Count> gpus;
    for (const auto& job : std::span(jobs.job_array, jobs.record_count)) {
        const auto state = job.job_state & JOB_STATE_BASE;
        if (state != JOB_RUNNING && state != JOB_SUSPENDED) continue;
        // Unlike the job's TRES, this has its GPUs also where accounting does not track them.
        gpus[job.user_id] += gpu_count(parse_gres(view_of(job.gres_total)).value_or(GresList()));
    }
    return gpus;
}

}  // namespace slurmgate::bridge
