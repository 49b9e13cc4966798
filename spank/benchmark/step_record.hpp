// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "spank/benchmark/hooks.hpp"

// How an srun adds its step to the record of the job's run, if that has one.
namespace slurmgate::benchmark {

/// Called early, so that an srun which fails before it has a step is recorded too.
void record_exit_of_srun();
/// The step's options are known.
void note_step_options(const RunOptions& run_options);
/// The step's tasks are about to start.
void record_launch(const Hook& hook);

}  // namespace slurmgate::benchmark
