// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's supervisor tells the job's steps. Slurm keeps SLURM_* even under --export=NONE, so
// each task gets the variables that users see from these.
#pragma once

#include <cstdint>
#include <string>

#include "common/benchmark/environment.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

constexpr const char* metrics_variable = "BENCHMARK_METRICS";
constexpr const char* node_directory_variable = "BENCHMARK_NODE_DIR";

constexpr const char* run_metrics_variable = "SLURM_BENCHMARK_RUN_METRICS";
/// A pattern in which `%n` is the node.
constexpr const char* run_node_directory_variable = "SLURM_BENCHMARK_RUN_NODE_DIR";
/// The file to which steps add their restripes, for the report.
constexpr const char* run_journal_variable = "SLURM_BENCHMARK_RUN_JOURNAL";
/// Set for the step of an srun that made its own allocation: no step can follow it, so its tasks
/// clear their nodes themselves. Holds the stage-out directory, or `no_stage_out`.
constexpr const char* run_gather_variable = "SLURM_BENCHMARK_RUN_GATHER";
constexpr const char* no_stage_out = "-";
/// `TOKEN:TMPFS`, set by such an srun before it has a job. Of a heterogeneous step, only one
/// component gets what is set later, so the others work the variables above out from this.
constexpr const char* run_seed_variable = "SLURM_BENCHMARK_RUN_SEED";

std::string random_token();
std::string name_of_run(std::uint32_t job, const std::string& token);
std::string node_directory_pattern(const std::string& temporary_directory, const std::string& run);
/// The hidden files beside the report.
std::string metrics_file(const std::string& report, const std::string& run);
std::string journal_file(const std::string& report, const std::string& run);

/// Sets the run's variables from the seed, unless they have arrived. Drops the seed.
void derive_run(Environment& environment, const RunOptions& settings);

/// Sets the variables that users see. `node` is empty where the process is on none of the job's.
/// Looks at the node's directory, so call it only as the job's user.
void show_run(Environment& environment, const std::string& node);
/// A job that is submitted from inside another has a run of its own.
void forget_run(Environment& environment);

/// No link, this user's, and closed to all others.
bool is_private_directory(const std::string& path);

}  // namespace slurmgate::benchmark
