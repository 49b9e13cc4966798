// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <string_view>

#include "common/job/placements.hpp"

namespace slurmgate {

/// For some requests, Slurm sets aside too few CPUs for the tasks. It then keeps the job
/// waiting for ever. Gives the change with which it starts, or "" if the job is not one of these.
///
/// `usable` has the smallest kind of node first, and `nodes` is how many the job would get on an
/// idle cluster.
std::string_view cure_for_stall(const Job& job, const Demand& demand,
                                std::span<const Placements::Usable> usable, Count nodes,
                                SlurmRelease release);

}  // namespace slurmgate
