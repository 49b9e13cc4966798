// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "common/base/json.hpp"

// A file to which a run writes, and which may hold the lines of earlier runs.
namespace slurmgate::benchmark {

/// Of a longer output, only the end is read.
constexpr std::uint64_t max_output_bytes = std::uint64_t{256} << 20U;

/// The file's `path`, and what it takes to tell later what is new in it.
Json describe_output(const std::string& path);

/// Visits each line that is new since `described`, with its offset. Fails if it has left any out.
Result<> for_each_new_line(const Json& described,
                           const std::function<void(std::uint64_t, std::string_view)>& visit);

}  // namespace slurmgate::benchmark
