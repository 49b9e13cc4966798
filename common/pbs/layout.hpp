// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/slurm_releases.hpp"
#include "common/pbs/overrides.hpp"
#include "common/pbs/resources.hpp"

namespace slurmgate::pbs {

/// Replaces the job's nodes, tasks, cores, GPUs and memory, whatever sbatch made of them, with
/// those of the chunks and of the options that override them. Fails if Slurm cannot express them.
Result<> lay_out(const Resources& resources, const Overrides& overrides, SlurmRelease release,
                 Job& job);

}  // namespace slurmgate::pbs
