// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/benchmark/environment.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// The files whose striping a step cares about, each once. Reads no disk.
Names images_to_stripe(const Settings& settings, const Environment& environment);

}  // namespace slurmgate::benchmark
