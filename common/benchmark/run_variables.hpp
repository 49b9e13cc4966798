// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's supervisor tells the job's steps. Slurm keeps SLURM_* even under --export=NONE, so
// these travel as SLURM_BENCHMARK_RUN_*, from which each task sets the BENCHMARK_* that users see.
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
/// `TOKEN:TMPFS`, set by such an srun before it has a job. In a heterogeneous step only one
/// component gets the variables that are set later, so the others derive them from this seed.
constexpr const char* run_seed_variable = "SLURM_BENCHMARK_RUN_SEED";

std::string random_token();
std::string name_of_run(std::uint32_t job, const std::string& token);
std::string node_directory_pattern(const std::string& temporary_directory, const std::string& run);
/// The hidden files beside the report.
std::string metrics_file(const std::string& report, const std::string& run);
std::string journal_file(const std::string& report, const std::string& run);

/// Sets the run's variables from the seed, unless they have arrived. Drops the seed.
void derive_run(Environment& environment, const RunOptions& run_options);

/// Sets the variables that users see. `node` is empty if the process is not on one of the job's
/// nodes. Looks at the node's directory, so call it only as the job's user.
void set_user_variables(Environment& environment, const std::string& node);
/// Unsets the run's variables, since a job that is submitted from inside another has its own run.
void forget_run(Environment& environment);

/// Whether `path` is a directory, not a link, that this user owns and nobody else may access.
bool is_private_directory(const std::string& path);

}  // namespace slurmgate::benchmark
