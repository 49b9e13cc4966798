// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "spank/stage/step.hpp"

namespace slurmgate::benchmark {

/// Prints what the options would do, on standard output, and changes nothing.
void print_plan(const StageConfig& config);

}  // namespace slurmgate::benchmark
