// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "common/job/node_use.hpp"

namespace slurmgate {

/// For some requests, Slurm sets aside too few CPUs for the tasks. Newer releases then keep the job
/// waiting for ever. Gives the change with which it starts, or "" if the job is not one of these.
///
/// `largest` is the largest kind of node that the job could use, and `nodes` is how many it would
/// get on an idle cluster.
std::string_view cure_for_stall(const Job& job, const Demand& demand, const NodeUse& largest,
                                Count nodes);

}  // namespace slurmgate
