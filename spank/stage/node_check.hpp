// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "spank/stage/run.hpp"

namespace slurmgate::benchmark {

/// Checks all of the job's nodes at once, and returns the bad ones.
NodeFaults check_nodes(Run& run);

}  // namespace slurmgate::benchmark
