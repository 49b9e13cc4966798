// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate::benchmark {

/// Further malformed lines are only counted.
constexpr std::size_t max_metric_problems = 100;
constexpr std::size_t max_metrics_bytes = 16 << 20;
constexpr std::size_t max_metric_patterns = 64;

struct Reading {
    std::variant<double, std::string> value;
    /// Only a number has one.
    std::string unit;

    bool operator==(const Reading&) const = default;
};

/// `812.5`, `812.5 GF/s` and Fortran's `1.0D+03` are numbers. Anything else is text.
Reading parse_reading(std::string_view text);

struct MetricLines {
    std::map<std::string, Reading> values;
    Messages problems;
};

/// Reads the NAME=VALUE lines that a job wrote. A name's last line counts.
MetricLines parse_metrics(std::string_view text);

/// How to find a metric in a job's output.
struct MetricPattern {
    /// `*` if the pattern's first group gives the name, and its second the value.
    std::string name;
    std::string unit;
    /// `higher`, `lower` or empty.
    std::string better;
    std::string pattern;

    bool finds_names() const { return name == "*"; }
};

/// A line of `NAME[:UNIT[:higher|lower]]=PATTERN` for each. The patterns are not compiled here.
Result<std::vector<MetricPattern>> parse_metric_patterns(std::string_view text);

}  // namespace slurmgate::benchmark
