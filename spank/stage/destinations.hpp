// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/json.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// `reports/r.INFIX.json` for `reports/r.json`.
std::string with_infix(const std::string& path, const std::string& infix);

/// The paths of one job or array task. Each is empty if its option is not given.
struct Destinations {
    /// `job` holds the report's members that describe the job.
    Destinations(const RunOptions& run_options, std::uint32_t id, const Json& job);

    /// An array task's index is added to these two, unless they differ from task to task already.
    std::string report;
    std::string stage_out;
    std::string output;
};

}  // namespace slurmgate::benchmark
