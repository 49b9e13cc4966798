// SPDX-License-Identifier: GPL-2.0-or-later
// Runs slurmgate-stage as the supervisor of a job's work, as the user, so that it can act before
// and after the work. It answers on a socket: NAME=VALUE entries for the work's environment, or
// NAME to unset one, each ended by a NUL, and then an empty entry to let the work start.
#pragma once

#include <cstdint>

#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/benchmark/environment.hpp"

namespace slurmgate::benchmark {

/// Forks, and replaces the parent with `slurmgate-stage ROLE CHILD SOCKET ARGUMENTS`, whose
/// environment is `entries`. Returns only in the child, once the supervisor lets it start and its
/// variables are in `environment`. There is a child for each of the `attempts`, and then CHILD and
/// SOCKET are lists. So Slurm and the later plugins prepare each attempt as they do the first.
void continue_under_supervisor(const char* role, const Arguments& arguments, char* const* entries,
                               Environment& environment, Count attempts = 1);

/// Uses a fork handler, since salloc calls no plugin between getting its nodes and running its
/// command.
void supervise_command_of_salloc(const Arguments& plugstack_arguments);

/// Starts a supervisor as a child of this srun. At exit, srun sends it the exit code and waits for
/// it. False if the step must not start.
bool supervise_this_srun(std::uint32_t job, const Arguments& plugstack_arguments);

}  // namespace slurmgate::benchmark
