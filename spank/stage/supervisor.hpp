// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>

#include "spank/runtime/step.hpp"
#include "spank/stage/work.hpp"

namespace slurmgate::benchmark {

/// Does all that belongs to the job as a whole: the report, staging and the pre hook, then the
/// work, then stage-out and the post hook. Returns the wait status that the job should end with.
/// `script` is Slurm's copy of a batch script, or empty.
int supervise(Work& work, std::uint32_t job, const std::string& script, const StageConfig& config);

}  // namespace slurmgate::benchmark
