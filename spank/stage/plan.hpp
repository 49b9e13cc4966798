// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "spank/runtime/step.hpp"

namespace slurmgate::benchmark {

/// Prints what the options would do, on standard output, and changes nothing. False if it
/// has found something that would fail.
bool print_plan(const StageConfig& config);

}  // namespace slurmgate::benchmark
