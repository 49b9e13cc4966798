// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/spares.hpp"

#include "common/benchmark/plugin_config.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

// No option has this name, so no user can give it.
constexpr std::string_view added_entry = "spares_added";

std::string_view benchmark_value(const Job& job, std::string_view name) {
    for (const std::string_view entry : job.benchmark_options) {
        if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
            return entry.substr(name.size() + 1);
    }
    return {};
}

// Any of the job's nodes must be able to take the place of any other.
Result<> check_shape(const Job& job) {
    if (job.interactive) return failure("works only with sbatch");
    if (job.het_index) return failure("does not work in a heterogeneous job");
    const bool is_fixed = job.max_nodes ? job.max_nodes == node_count(job)
                                        : job.ntasks_per_node || job.ntasks.value_or(1) == 1;
    if (!is_fixed) return failure("needs one number for --nodes");
    if (!job.tres_per_job.empty()) return failure("needs --gpus-per-node in place of --gpus");
    return {};
}

}  // namespace

Result<std::unique_ptr<Job>> with_spares(const Job& request, const Policy& policy) {
    const auto text = benchmark_value(request, "spares");
    if (text.empty()) return nullptr;
    const auto spares = benchmark::parse_spares(text);
    if (!spares) return failure("--benchmark-spares: {}", spares.error());
    const Count nodes = node_count(request);
    const Count count = spares->beside(nodes);
    if (count == 0) return nullptr;
    if (const auto checked = check_shape(request); !checked)
        return failure("--benchmark-spares {}", checked.error());
    Messages checked_at_load;
    if (const Count cap =
            benchmark::read_plugin_config(policy.benchmark.value_or(Arguments()), checked_at_load)
                .spares_cap;
        count > cap)
        return failure("--benchmark-spares asks for {}, and this site allows {} at most",
                       counted(count, "node"), cap);

    auto job = std::make_unique<Job>(request);
    job->min_nodes = job->max_nodes = nodes + count;
    if (request.ntasks) {
        job->ntasks_per_node =
            request.ntasks_per_node.value_or(divide_rounding_up(*request.ntasks, nodes));
        job->ntasks = product(nodes + count, job->ntasks_per_node.value_or(1));
    }
    if (request.min_cores)
        job->min_cores = product(nodes + count, divide_rounding_up(*request.min_cores, nodes));
    // A retry needs the allocation, which Slurm would take away when a node fails.
    job->no_kill |= parse_count(benchmark_value(request, "retries")).value_or(0) > 0;
    job->benchmark_options.push_back(fmt::format("{}={}", added_entry, count));
    std::ranges::sort(job->benchmark_options);
    return job;
}

Count added_spares(const Job& job) {
    const auto text = benchmark_value(job, added_entry);
    return text.empty() ? 0 : parse_count(text).value_or(0);
}

}  // namespace slurmgate
