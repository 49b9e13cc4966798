// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace slurmgate::benchmark {
namespace {

std::variant<double, std::string> number_or_text(std::string_view text) {
    const auto digits = text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    double number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (error == std::errc() && end == digits.end() && std::isfinite(number)) return number;
    return std::string(text);
}

}  // namespace

MetricLines parse_metrics(std::string_view text) {
    constexpr std::size_t longest_shown = 80;
    MetricLines metrics;
    std::size_t malformed = 0;
    for (std::size_t number = 1; !text.empty(); ++number) {
        const auto length = std::min(text.find('\n'), text.size());
        const auto line = trim(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
        if (line.empty()) continue;
        const auto equals = line.find('=');
        if (equals != 0 && equals != line.npos && line.find('\0') == line.npos) {
            metrics.values[std::string(trim(line.substr(0, equals)))] =
                number_or_text(trim(line.substr(equals + 1)));
        } else if (++malformed <= max_metric_problems) {
            metrics.problems.push_back(fmt::format("metrics line {}: expected NAME=VALUE: {}",
                                                   number,
                                                   printable(line.substr(0, longest_shown))));
        }
    }
    if (malformed > max_metric_problems) {
        metrics.problems.push_back(fmt::format("metrics: {} more are malformed",
                                               counted(malformed - max_metric_problems, "line")));
    }
    return metrics;
}

}  // namespace slurmgate::benchmark
