// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's supervisor tells the job's steps. Slurm keeps SLURM_* even under --export=NONE, so
// each task gets the variables that users see from these.
#pragma once

#include <string>

#include "common/benchmark/environment.hpp"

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

/// Sets the variables that users see. `node` is empty where the process is on none of the job's.
/// Looks at the node's directory, so call it only as the job's user.
void show_run(Environment& environment, const std::string& node);
/// A job that is submitted from inside another has a run of its own.
void forget_run(Environment& environment);

/// No link, this user's, and closed to all others.
bool is_private_directory(const std::string& path);

}  // namespace slurmgate::benchmark
