// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate::benchmark {

/// Where a process's main thread is.
struct Stack {
    /// From the innermost function to `main`. It starts at the call in which the program waits, if
    /// it does.
    Strings frames;
    /// Set if it waits for other ranks or for a GPU: the call, and the place that made it.
    std::string waits_at;
    bool waits_for_gpu = false;
};

/// Reads what `eu-stack -m` prints.
Stack parse_stack(const std::string& output);
/// Stops the process for a moment.
Result<Stack> take_stack(pid_t process);

}  // namespace slurmgate::benchmark
