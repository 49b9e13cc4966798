// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/base/result.hpp"
#include "common/benchmark/values.hpp"
#include "common/images/layout.hpp"

namespace slurmgate::benchmark {

using Deadline = std::chrono::steady_clock::time_point;

/// Lustre's `lfs` command. Paths must be absolute and free of links.
struct Lfs {
    std::string program;
    Deadline deadline;
    /// Asked several times a second; false stops the command.
    std::function<bool()> keep_waiting;
    /// Told each command before it runs.
    std::function<void(const Names&)> on_command;

    /// Absent if lfs finds that the file is not on Lustre.
    Result<std::optional<Layout>> layout(const std::string& path, std::uint64_t file_bytes) const;
    /// Copies the whole file. Readers carry on meanwhile, and a kill leaves the data intact.
    /// The file keeps its mirrors and their pools. A file without mirrors moves to `pool`, if
    /// given.
    Result<> migrate(const std::string& path, const Layout& layout, const Striping& striping,
                     const std::string& pool) const;
};

}  // namespace slurmgate::benchmark
