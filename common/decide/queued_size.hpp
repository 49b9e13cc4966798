// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

// Where the size of an updated job differs from that of the same request, newly submitted.
namespace slurmgate {

/// Slurm counts the cores for a job's GPUs once, and may keep to that after an update.
bool keeps_cores_of_gpus(const Job& old, const Job& granted, Facts& facts);

/// Under MaxMemPerCPU, a job's record shows more CPUs with less memory each than the user typed. In
/// another partition Slurm starts again from what was typed. Gives the update with those figures,
/// if it is such a move.
std::optional<Update> with_memory_as_typed(const Update& update, const Job& granted, Facts& facts);

}  // namespace slurmgate
