// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/controller/components.hpp"

#include <cstdint>
#include <string>

#include "bridge/facts/queue.hpp"
#include "job_submit/controller/memory.hpp"
#include "job_submit/controller/symbols.hpp"

namespace slurmgate::controller {

// The components have consecutive ids. To pack all of the user's jobs would take far longer.
std::vector<Job> other_components_of(const slurm_job_info_t& job) {
    std::vector<Job> others;
    for (std::uint32_t id = job.het_job_id; void* record = symbols().find_job(id); ++id) {
        const auto described = describe_job(record);
        const slurm_job_info_t& info = *described->job_array;
        if (info.het_job_id != job.het_job_id) break;
        if (info.job_id == job.job_id) continue;
        Job& other = others.emplace_back(bridge::costed_job(info));
        other.het_index = info.het_job_offset;
        other.nodelist = std::string(bridge::view_of(info.req_nodes));
    }
    return others;
}

}  // namespace slurmgate::controller
