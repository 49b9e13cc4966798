// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/overrides.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr const char* cray_timeout = "PMI_MMAP_SYNC_WAIT_TIME";
constexpr const char* pmix_timeout = "SLURM_PMIX_TIMEOUT";
constexpr const char* core_limit = "RLIMIT_CORE";

struct Change {
    std::string imposed;
    /// Empty if there was no value.
    std::string replaced;
};

std::string record_name(std::string_view subject) {
    return fmt::format("SLURM_BENCHMARK_UNDO_{}", subject);
}

void record(std::string_view subject, const Change& change, Environment& environment) {
    environment.set(record_name(subject), change.imposed + ":" + change.replaced);
}

std::optional<Change> recorded(std::string_view subject, const Environment& environment) {
    const std::string text = environment.get(record_name(subject)).value_or("");
    const auto colon = text.find(':');
    if (colon == std::string::npos) return std::nullopt;
    return Change{text.substr(0, colon), text.substr(colon + 1)};
}

void set_timeout(const std::string& name, MpiInitTimeout timeout, std::chrono::seconds site_value,
                 Environment& environment) {
    const std::string current = environment.get(name).value_or("");
    if (const auto change = recorded(name, environment); change && change->imposed == current) {
        return;
    }
    auto seconds = static_cast<Count>(timeout.length.count());
    if (timeout.is_default) {
        seconds = std::max({seconds, static_cast<Count>(site_value.count()),
                            parse_count(trim(current)).value_or(0)});
    }
    const Change change{std::to_string(seconds), current};
    environment.set(name, change.imposed);
    record(name, change, environment);
}

}  // namespace

void set_mpi_init_timeout(MpiInitTimeout timeout, std::chrono::seconds site_pmix_timeout,
                          Environment& environment) {
    set_timeout(cray_timeout, timeout, {}, environment);
    set_timeout(pmix_timeout, timeout, site_pmix_timeout, environment);
}

void restore_mpi_init_timeout(Environment& environment) {
    for (const std::string name : {cray_timeout, pmix_timeout}) {
        const auto change = recorded(name, environment);
        if (!change) continue;
        environment.unset(record_name(name));
        if (environment.get(name) != change->imposed) continue;
        if (change->replaced.empty()) {
            environment.unset(name);
        } else {
            environment.set(name, change->replaced);
        }
    }
}

rlim_t core_limit_for(const CoreDumps& dumps, Count rank, rlim_t hard_limit,
                      std::string_view core_pattern) {
    if (dumps.keeps(rank)) return hard_limit;
    // Linux ignores a limit of 0 when it pipes dumps to a handler, but stops at exactly one byte.
    return core_pattern.starts_with('|') ? std::min<rlim_t>(1, hard_limit) : 0;
}

void record_core_limit(rlim_t imposed, rlim_t replaced, Environment& environment) {
    const auto older = recorded(core_limit, environment);
    record(core_limit,
           {std::to_string(imposed), older ? older->replaced : std::to_string(replaced)},
           environment);
}

rlim_t take_original_core_limit(rlim_t current, Environment& environment) {
    const auto change = recorded(core_limit, environment);
    if (!change) return current;
    environment.unset(record_name(core_limit));
    if (change->imposed != std::to_string(current)) return current;
    return parse_count(change->replaced).value_or(current);
}

}  // namespace slurmgate::benchmark
