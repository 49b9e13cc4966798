// SPDX-License-Identifier: GPL-2.0-or-later
// The MPI_Init timeouts and the core file limit. A nested step inherits both from its parent
// process, so each change is recorded beside the value that it replaced, for the step to undo.
#pragma once

#include <sys/resource.h>

#include <chrono>
#include <string_view>

#include "common/benchmark/environment.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// Sets each timeout variable, unless it still holds what an earlier call put there.
/// `site_pmix_timeout` is PMIxTimeout of mpi.conf, or zero where that is not known.
void set_mpi_init_timeout(MpiInitTimeout timeout, std::chrono::seconds site_pmix_timeout,
                          Environment& environment);
/// Puts back what `set_mpi_init_timeout` replaced, except where the user has set a value since.
void restore_mpi_init_timeout(Environment& environment);

/// The soft limit for `rank`, on a machine with this hard limit and kernel.core_pattern.
rlim_t core_limit_for(const CoreDumps& dumps, Count rank, rlim_t hard_limit,
                      std::string_view core_pattern);
/// If an earlier call recorded a replaced limit, that one is kept as the original.
void record_core_limit(rlim_t imposed, rlim_t replaced, Environment& environment);
/// The soft limit that would hold without any option, given the `current` one. Drops the record.
rlim_t take_original_core_limit(rlim_t current, Environment& environment);

}  // namespace slurmgate::benchmark
