// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <chrono>
#include <map>

#include "common/base/json.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

/// What the plugin has counted since it started.
struct PluginCounts {
    struct Outcome {
        /// `submit` or `update`.
        std::string event;
        /// `enforce` or `audit`.
        std::string mode;
        /// `accept`, `reject` or `undecided`.
        std::string verdict;
        /// The one that refused, or "".
        std::string rule;

        auto operator<=>(const Outcome&) const = default;
    };

    static constexpr auto hook_time_bounds = std::to_array<std::chrono::microseconds::rep>(
        {30, 100, 300, 1'000, 3'000, 10'000, 30'000, 100'000, 1'000'000});

    std::map<Outcome, Count> decisions;
    /// By rule: the jobs that it edited or warned.
    std::map<std::string, Count, std::less<>> effects;
    /// The calls that took up to each bound, in microseconds, and not less; then the slower ones.
    std::array<Count, hook_time_bounds.size() + 1> hook_calls{};
    double hook_seconds = 0;

    static PluginCounts from_json(const Json& json);
    Json to_json() const;
};

}  // namespace slurmgate
