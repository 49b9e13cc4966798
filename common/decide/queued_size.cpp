// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/queued_size.hpp"

#include <algorithm>

#include "common/job/canonical.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"
#include "common/job/size.hpp"

namespace slurmgate {
namespace {

Count most_cpus_per_gpu(const Job& job, Facts& facts) {
    Count most = 0;
    for (const auto* partition : possible_partitions(job, facts))
        most = std::max(most, placements_in(job, *partition, facts)->demand().cpus_per_gpu);
    return most;
}

}  // namespace

bool keeps_cores_of_gpus(const Job& old, const Job& granted, Facts& facts) {
    if (!mentions_gpus(old)) return false;
    const bool changes_gpus =
        old.cpus_per_gpu != granted.cpus_per_gpu ||
        std::ranges::any_of(gres_lists, [&](auto list) { return old.*list != granted.*list; });
    if (changes_gpus && facts.release() >= SINCE_CORES_FOLLOW_UPDATED_GPUS) return false;
    const Count before = most_cpus_per_gpu(old, facts);
    const Count after = most_cpus_per_gpu(granted, facts);
    return std::ranges::any_of(gres_lists, [&](auto list) {
        return product(gpu_count(granted.*list), after) < product(gpu_count(old.*list), before);
    });
}

std::optional<Update> with_memory_as_typed(const Update& update, const Job& granted, Facts& facts) {
    const Job& old = update.old;
    if (!update.details.has_unasked_cpus || !old.mem_per_cpu || !old.cpus_per_task ||
        granted.partitions == old.partitions || granted.mem_per_cpu != old.mem_per_cpu ||
        granted.cpus_per_task != old.cpus_per_task)
        return std::nullopt;
    const Size typed{product(old.mem_per_cpu->mebibytes, *old.cpus_per_task)};
    const bool was_raised =
        std::ranges::any_of(partitions_of(old, facts), [&](const auto* partition) {
            const Count most = partition->max_mem_per_cpu.value_or(Size()).mebibytes;
            return most > 0 && divide_rounding_up(typed.mebibytes, most) == old.cpus_per_task;
        });
    if (!was_raised) return std::nullopt;
    Update as_typed = update;
    for (Job* job : {&as_typed.old, &as_typed.updated}) {
        job->mem_per_cpu = typed;
        job->cpus_per_task = job->mincpus = job->min_cores = std::nullopt;
    }
    return as_typed;
}

}  // namespace slurmgate
