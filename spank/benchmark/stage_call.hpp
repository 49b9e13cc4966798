// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/benchmark/environment.hpp"
#include "spank/benchmark/hooks.hpp"

namespace slurmgate::benchmark {

/// `failed` only under --benchmark-strict.
enum class StageEnd { carry_on, failed, terminated };

/// The path of slurmgate-stage.
std::string stage_program();

/// Prints what the options in this process's environment would do. False if that failed.
bool print_plan(const Hook& hook, const RunOptions& run_options);

/// Says what is wrong with a pattern, and then returns false. The plugin has no regular
/// expressions.
bool check_patterns(const Hook& hook, const RunOptions& run_options);

/// Warns of images with too few stripes before a job is submitted. Never stops the submission.
void warn_of_narrow_images(const Hook& hook, const RunOptions& run_options,
                           const Environment& environment);

/// Runs `slurmgate-stage stripe` if there is an image, and warns if that fails. Call it only as
/// the job's user. `entries` is `environment` in the form that a program gets it.
StageEnd stripe_images(const Hook& hook, const RunOptions& run_options,
                       const Environment& environment, char* const* entries);

}  // namespace slurmgate::benchmark
