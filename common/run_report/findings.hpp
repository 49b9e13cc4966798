// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>

#include "common/base/json.hpp"
#include "common/benchmark/journal.hpp"

namespace slurmgate::benchmark {

/// Further steps are judged, but not listed.
constexpr std::size_t max_user_steps = 1000;

/// What a run's record holds.
struct Findings {
    /// The report's `user_steps`, and its members for metrics.
    Json members = Json::object();
    Messages problems;
    /// A line for each step of the last attempt that failed, and may not.
    Messages failed_steps;
    /// Set if the pattern for success has not matched.
    std::string lack_of_success;
    /// What the last attempt's steps used, each once.
    Names modules;
    Names images;
    Names mpi_libraries;
    /// When the last attempt began, in Unix seconds.
    std::optional<double> started;
};

/// What the record has of the nodes' summaries, by name. It has them only once the job has been
/// ended. Of a summary, the `steps` hold, by number: `tasks`, the `first` and `last` of their start
/// times, `metrics` and `mpi_library`. It may have `problems`, and once the job has ended its
/// `state` and the node's `stage_out_error`.
Json read_summaries(const RecordFiles& record);

Findings read_findings(const RecordFiles& record, const Json& summaries);

}  // namespace slurmgate::benchmark
