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
/// Only a job with retries gets these two. The second is srun's --no-kill.
constexpr const char* attempt_variable = "BENCHMARK_ATTEMPT";
constexpr const char* no_kill_variable = "SLURM_NO_KILL";

constexpr const char* run_node_directory_variable = "SLURM_BENCHMARK_RUN_NODE_DIR";
/// See `RecordFiles`.
constexpr const char* run_record_variable = "SLURM_BENCHMARK_RUN_RECORD";
/// The files that patterns are matched against, as `parse_paths` reads them.
constexpr const char* run_output_variable = "SLURM_BENCHMARK_RUN_OUTPUT";
/// Counts from 1. Hooks lack it.
constexpr const char* run_attempt_variable = "SLURM_BENCHMARK_RUN_ATTEMPT";
/// The stage-out directory, for the step of an srun that made its own allocation. That job ends
/// with its step and then has only KillWait, so the last task on each node starts the copy.
constexpr const char* run_gather_variable = "SLURM_BENCHMARK_RUN_GATHER";
/// `NODES:TASKS:TASKS_PER_NODE` as the user gave them, or 0. The job_submit plugin sets it when it
/// adds spares.
constexpr const char* run_spares_variable = "SLURM_BENCHMARK_RUN_SPARES";
/// The job's nodes that steps must stay off.
constexpr const char* run_hidden_variable = "SLURM_BENCHMARK_RUN_HIDDEN";
/// Set if an idle step holds all of those, so that only an overlapping step could land there.
constexpr const char* run_held_variable = "SLURM_BENCHMARK_RUN_HELD";
/// The socket on which the supervisor takes an image's path, and answers with that of the copies.
constexpr const char* run_images_variable = "SLURM_BENCHMARK_RUN_IMAGES";
/// Set if stage-in has brought a program's libraries: LD_LIBRARY_PATH as it was then.
constexpr const char* run_library_path_variable = "SLURM_BENCHMARK_RUN_LIBRARY_PATH";
/// A staged program's libraries are in the directory of its name with this ending.
constexpr std::string_view libraries_suffix = "_libs";
/// `TOKEN:TMPFS`, set at submission for those who need the run's paths before its supervisor can
/// tell them: pyxis, and the later components of a heterogeneous srun.
constexpr const char* run_seed_variable = "SLURM_BENCHMARK_RUN_SEED";

/// The plugin's own files in a node's directory.
struct NodeFiles {
    std::string directory;

    std::string own() const { return directory + "/.slurmgate"; }
    /// A line of `STEP RANK PID SECONDS` for each task that has started.
    std::string tasks() const { return own() + "/tasks"; }
    /// Holds the file STEP.RANK for each task that has written metrics.
    std::string metrics() const { return own() + "/metrics"; }
    std::string inbox() const { return own() + "/inbox"; }
    std::string images() const { return own() + "/images"; }
    /// Holds the resident's process id.
    std::string resident() const { return own() + "/resident"; }
    bool exist() const;
    /// For $BENCHMARK_NODE_DIR. Left unset, that would turn a script's "$BENCHMARK_NODE_DIR/x" into
    /// "/x".
    std::string directory_for_user() const {
        return exist() ? directory : "/dev/null/no-node-directory";
    }
};
/// In place of a step's number, for a batch script or an interactive shell.
constexpr const char* script_step = "script";

std::string random_token();
/// Unique to one start of a job, and hard to guess.
std::string name_of_run(std::uint32_t job, const Environment& environment,
                        const std::string& token);
/// The same path on every node.
std::string node_directory_in(const std::string& temporary_directory, const std::string& run);
/// A hidden directory beside the report, since every node can reach that place.
std::string record_beside(const std::string& report, const std::string& run);

/// What the run's supervisor has said or will say, or "". Reads no disk.
std::string node_directory_of(std::uint32_t job, const Environment& environment);
/// Sets the run's variables from the seed, unless they have arrived. Drops the seed.
void derive_run(Environment& environment, const RunOptions& run_options);
/// Unsets them, but for the seed, since a job that is submitted from inside another has its own
/// run.
void forget_run(Environment& environment);

/// Whether `path` is a directory, not a link, that this user owns and nobody else may access.
bool is_private_directory(const std::string& path);
/// In Unix seconds.
double seconds_now();

}  // namespace slurmgate::benchmark
