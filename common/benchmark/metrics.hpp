// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/text.hpp"

namespace slurmgate::benchmark {

/// Further malformed lines are only counted.
constexpr std::size_t max_metric_problems = 100;

struct MetricLines {
    std::map<std::string, std::variant<double, std::string>> values;
    Messages problems;
};

/// Reads the NAME=VALUE lines that a job wrote. A name's last line counts.
MetricLines parse_metrics(std::string_view text);

}  // namespace slurmgate::benchmark
