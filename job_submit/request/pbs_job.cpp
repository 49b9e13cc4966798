// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/request/pbs_job.hpp"

#include <span>
#include <string>
#include <string_view>

#include "bridge/api/memory.hpp"
#include "common/pbs/translate.hpp"
#include "common/script/pbs_directives.hpp"

namespace slurmgate {

void add_pbs_lines(const job_desc_msg_t& request, const PbsSettings& settings, Job& job) {
    const auto variable = [&](std::string_view name) -> const char* {
        if (request.environment == nullptr) return nullptr;
        for (const char* entry : std::span(request.environment, request.env_size)) {
            const auto text = bridge::view_of(entry);
            if (text.starts_with(name) && text.substr(name.size()).starts_with('='))
                return entry + name.size() + 1;
        }
        return nullptr;
    };
    pbs::translate({bridge::view_of(request.script), bridge::view_of(request.submit_line), variable,
                    SLURM_VERSION_NUMBER},
                   settings, job);
}

void finish_pbs_job(const Job& job, job_desc_msg_t& request) {
    if (!job.pbs || !job.pbs->refusal.empty()) return;
    set_job_variable(request, pbs::marker_variable, "1");
    if (job.pbs->chunks.empty()) return;
    // Slurm would otherwise take the top of the range, a node for each chunk.
    if (job.use_min_nodes) request.bitflags |= USE_MIN_NODES;
    if (job.cpus_per_task)
        set_job_variable(request, "SLURM_CPUS_PER_TASK", std::to_string(*job.cpus_per_task));
    const PbsChunk& first = job.pbs->chunks.front();
    set_job_variable(request, "NCPUS",
                     std::to_string(first.ompthreads > 0 ? first.ompthreads : first.ncpus));
    if (first.ompthreads > 0)
        set_job_variable(request, "OMP_NUM_THREADS", std::to_string(first.ompthreads));
}

}  // namespace slurmgate
