// SPDX-License-Identifier: GPL-2.0-or-later
// Puts slurmgate-stage around a job's work, as the user, so that it can act before and after.
// It answers on a socket: NAME=VALUE entries for the work's environment, each ended by a NUL, and
// then an empty entry to let the work start.
#pragma once

#include <cstdint>

#include "common/base/text.hpp"
#include "common/benchmark/environment.hpp"

namespace slurmgate::benchmark {

/// Turns this process into `slurmgate-stage ROLE CHILD SOCKET ARGUMENTS`, with `entries` as its
/// environment. Returns only in a child, once that may start, with `environment` added to.
void continue_under_supervisor(const char* role, const Arguments& arguments, char* const* entries,
                               Environment& environment);

/// salloc calls no plugin between getting its nodes and running its command, but it forks.
void supervise_command_of_salloc(const Arguments& site_arguments);

/// Starts a supervisor beside this srun, which tells it the exit code and waits for it on leaving.
/// False if the step must not start.
bool supervise_this_srun(std::uint32_t job, const Arguments& site_arguments);

}  // namespace slurmgate::benchmark
