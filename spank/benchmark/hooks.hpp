// SPDX-License-Identifier: GPL-2.0-or-later
// What the plugin does at each of Slurm's calls, in the order of a job's life.
#pragma once

#include <cstdint>  // 24.11's spank.h needs it and does not include it.

extern "C" {
#include <slurm/spank.h>
}

#include "common/base/text.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

struct Hook {
    spank_t handle;
    /// From the plugin's line in plugstack.conf.
    Arguments plugstack_arguments;

    /// What the step runs. Known from the launch on.
    Arguments command() const {
        int count = 0;
        char** words = nullptr;
        spank_get_item(handle, S_JOB_ARGV, &count, &words);
        return {words, words + count};
    }
};

// In sbatch, salloc and srun, as the user.

void begin_submission(const Hook& hook);
/// Prints the reason and returns false if the value is bad.
bool accept_flag(const Option& option, const char* text);
/// Ends the command if a variable is bad.
void finish_submission(const Hook& hook);
/// In srun alone, once for the whole step, before any node mounts its images.
void prepare_launch(const Hook& hook);

// In slurmstepd.

/// These two only set variables.
void prepare_container_as_root(const Hook& hook);
void prepare_step_as_root(const Hook& hook);
/// As the user, in the process that becomes the task or the batch script.
void prepare_task(const Hook& hook);

}  // namespace slurmgate::benchmark
