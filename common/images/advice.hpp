// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>

#include "common/benchmark/environment.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// How long a slow file system may hold up a submission.
constexpr std::chrono::seconds advice_timeout{10};

/// Lines for someone who submits a job: the images that have too few stripes, and the command that
/// restripes them before any node is allocated. Changes nothing, and leaves every failure for the
/// job to report.
Messages advise_on_images(const RunOptions& run_options, const PluginConfig& config,
                          const Environment& environment);

}  // namespace slurmgate::benchmark
