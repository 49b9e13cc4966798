// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/benchmark/values.hpp"

namespace slurmgate::benchmark {

using Deadline = std::chrono::steady_clock::time_point;

/// Both are zero for a file that has no layout yet.
struct Layout {
    Count stripe_count = 0;
    std::uint64_t stripe_bytes = 0;
};

/// Reads what `lfs getstripe -c -S` prints.
Result<Layout> parse_layout(std::string_view output);

inline Json layout_json(const std::optional<Layout>& layout) {
    if (!layout) return {};
    return Json::object(
        {{"stripe_count", layout->stripe_count}, {"stripe_size", layout->stripe_bytes}});
}

/// Lustre's `lfs` command. Paths must be absolute and free of links.
struct Lfs {
    std::string program;
    Deadline deadline;
    /// Asked several times a second; false stops the command.
    std::function<bool()> keep_waiting;
    /// Told each command before it runs.
    std::function<void(const Names&)> on_command;

    /// Absent if lfs finds that the file is not on Lustre.
    Result<std::optional<Layout>> layout(const std::string& path) const;
    /// Copies the whole file. Readers carry on meanwhile, and a kill leaves the data intact.
    /// An empty `pool` leaves the choice of targets to Lustre.
    Result<> migrate(const std::string& path, const Striping& striping,
                     const std::string& pool) const;
};

}  // namespace slurmgate::benchmark
