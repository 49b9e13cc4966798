// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "common/base/json.hpp"
#include "common/benchmark/journal.hpp"

// Reports whose supervisor has not finished them.
namespace slurmgate::benchmark {

constexpr std::size_t max_report_bytes = std::size_t{4} << 20U;

/// The record that the report at `path` names, if it is still there and this user's.
std::optional<RecordFiles> record_of(const Json& report, const std::string& path);

/// Adds what the record holds. If the nodes have seen the job end, the report gets that state.
void recover_report(Json& report, const RecordFiles& record);

/// Replaces the file. The steps lose their own metrics if it would be too large to be read.
Result<> write_report(const std::string& path, const Json& report);

}  // namespace slurmgate::benchmark
