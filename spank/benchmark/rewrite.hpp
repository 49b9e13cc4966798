// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/benchmark/request.hpp"

// What an srun changes of its own request, so that the job's script need not.
namespace slurmgate::benchmark {

/// What the user gave as --container-mounts, which the node hands to pyxis.
constexpr const char* mounts_variable = "SLURM_BENCHMARK_MOVED_MOUNTS";

/// Keeps the step off hidden nodes, and has pyxis and Apptainer use local images. SPANK cannot
/// change an option, so this starts srun anew if it must. Call it before anything else is changed.
void rewrite_srun(const Request& from_environment);

}  // namespace slurmgate::benchmark
