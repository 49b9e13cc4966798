// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/core_limit.hpp"

#include "common/base/files.hpp"
#include "common/benchmark/overrides.hpp"

namespace slurmgate::benchmark {

rlim_t impose_core_limit(const CoreDumps& dumps, Count rank, Environment& environment) {
    rlimit limit{};
    getrlimit(RLIMIT_CORE, &limit);
    // On a node, the limit that Slurm is about to propagate is the one being replaced.
    const rlim_t replaced =
        parse_count(environment.get("SLURM_RLIMIT_CORE").value_or("")).value_or(limit.rlim_cur);
    const std::string pattern = read_file("/proc/sys/kernel/core_pattern", 4096).value_or("");
    limit.rlim_cur = core_limit_for(dumps, rank, limit.rlim_max, pattern);
    setrlimit(RLIMIT_CORE, &limit);
    record_core_limit(limit.rlim_cur, replaced, environment);
    return limit.rlim_cur;
}

void restore_core_limit(Environment& environment) {
    rlimit limit{};
    getrlimit(RLIMIT_CORE, &limit);
    const rlim_t original = take_original_core_limit(limit.rlim_cur, environment);
    if (original == limit.rlim_cur) return;
    limit.rlim_cur = std::min(original, limit.rlim_max);
    setrlimit(RLIMIT_CORE, &limit);
}

}  // namespace slurmgate::benchmark
