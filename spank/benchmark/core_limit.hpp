// SPDX-License-Identifier: GPL-2.0-or-later
// This process's limit on core files. Only the soft limit changes, so that a step can undo it.
#pragma once

#include <sys/resource.h>

#include "common/benchmark/environment.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

/// Returns the limit that now holds.
rlim_t impose_core_limit(const CoreDumps& dumps, Count rank, Environment& environment);
void restore_core_limit(Environment& environment);

}  // namespace slurmgate::benchmark
