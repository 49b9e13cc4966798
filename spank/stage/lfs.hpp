// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "common/base/result.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

using Deadline = std::chrono::steady_clock::time_point;

/// Lustre's `lfs` command. Paths must be absolute and free of links.
struct Lfs {
    std::string program;
    Deadline deadline;
    /// Asked several times a second; false stops the command.
    std::function<bool()> keep_waiting;

    /// Zero for a file with no layout; absent if lfs finds that the file is not on Lustre.
    Result<std::optional<Count>> stripe_count(const std::string& path) const;
    /// Copies the whole file. Readers carry on meanwhile, and a kill leaves the data intact.
    Result<> migrate(const std::string& path, const Striping& striping) const;
};

}  // namespace slurmgate::benchmark
