// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/result.hpp"
#include "common/client/options.hpp"
#include "common/client/submission.hpp"
#include "common/job/job.hpp"

// What Slurm's clients work out from the options before they send a request.
namespace slurmgate {

/// Nodes from `--nodelist`.
Result<> derive_nodes(Client client, SlurmRelease release, Job& job);

/// Tasks from nodes, and nodes from tasks. `has_shape` tells that `-B` was given.
void derive_tasks(Client client, SlurmRelease release, bool has_shape, Job& job, Messages& notes);

/// Nodes, tasks and CPUs from counts of GPUs and the like. Fails on counts that contradict.
Result<> derive_from_gres(Job& job);

}  // namespace slurmgate
