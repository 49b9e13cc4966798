// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/benchmark/environment.hpp"
#include "spank/hooks.hpp"

namespace slurmgate::benchmark {

enum class StageEnd { carry_on, terminated };

/// Runs `slurmgate-stage stripe` if there is an image, and warns if that fails. Call it only as
/// the job's user. `entries` is `environment` in the form that a program gets it.
StageEnd stripe_images(const Hook& hook, const Settings& settings, const Environment& environment,
                       char* const* entries);

}  // namespace slurmgate::benchmark
