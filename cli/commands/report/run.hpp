// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/base/text.hpp"

// Run reports, as read from disk.
namespace slurmgate::reporting {

using Tags = std::map<std::string, std::string>;

/// The steps that come before a job's own work, in their order.
constexpr std::array<std::string_view, 5> start_up_steps{"stripe", "stage-in", "pre", "check",
                                                         "local-images"};

struct Run {
    std::string path;
    /// The whole report, for the members that are only shown.
    Json document;
    /// Equal for copies of one report.
    std::size_t fingerprint = 0;
    std::string state;
    /// 0 if the report does not say.
    unsigned nodes = 0;
    /// When it started, in Unix seconds.
    std::optional<double> time;
    std::optional<double> seconds;
    Tags tags;
    /// Those that are numbers.
    std::map<std::string, double> metrics;
    /// For those of them that have one.
    std::map<std::string, std::string> units;

    bool completed() const { return state == "completed"; }
    bool failed() const { return state == "failed" || state == "timeout"; }
    /// The job was started again, and has a later report.
    bool is_superseded() const { return document["superseded"].boolean().value_or(false); }
    /// `4711`, or `4711_3` for an array task.
    std::string job() const;
    std::optional<double> step_seconds(std::string_view name) const;
    /// The report's own `problems`, and the steps that went wrong.
    Messages problems() const;
};

struct Collection {
    struct Skipped {
        std::string path;
        /// Names the path.
        std::string message;
    };

    /// Oldest first.
    std::vector<Run> runs;
    std::vector<Skipped> skipped;
};

Result<Run> parse_run(std::string_view text);
Result<Run> run_from(const Json& document);

/// Each path is a report, or a directory to search for `*.json`. Fails if one does not exist.
Result<Collection> collect_runs(const Names& paths);

/// Text as it is, null as "", anything else as JSON.
std::string plain_text(const Json& value);

}  // namespace slurmgate::reporting
