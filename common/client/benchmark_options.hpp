// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/client/options.hpp"
#include "common/client/submission.hpp"

namespace slurmgate {

/// Fails as the benchmark plugin does in sbatch, on a bad option or variable.
Result<> check_benchmark_options(const GivenOptions& options, const ClientCall& call);

/// As `Job::benchmark_options` has them.
Names benchmark_entries(const GivenOptions& options, const ClientCall& call);

}  // namespace slurmgate
