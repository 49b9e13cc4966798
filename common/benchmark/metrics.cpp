// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/benchmark/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "common/benchmark/secrets.hpp"

namespace slurmgate::benchmark {
namespace {

// Without a space before it, only a plain unit counts, or a commit such as 4f2a would be a number.
bool is_unit(std::string_view text) {
    const auto unit = trim(text);
    if (unit.find_first_of(" \t=,;") != unit.npos ||
        contains(std::string_view("0123456789.+-:/"), unit.front()))
        return false;
    return unit.size() < text.size() || unit.find('/') != unit.npos ||
           contains(Names{"s", "ms", "us", "ns", "%"}, unit);
}

}  // namespace

Reading parse_reading(std::string_view text) {
    std::string digits(text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0));
    const auto exponent = digits.find_first_not_of("-0123456789.");
    if (exponent != digits.npos && digits.find('.') < exponent &&
        lower(digits.substr(exponent, 1)) == "d" &&
        digits.find_first_of("+-0123456789", exponent) == exponent + 1)
        digits[exponent] = 'e';
    double number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    const auto rest = std::string_view(digits).substr(end - digits.data());
    if (error != std::errc() || !std::isfinite(number)) return {std::string(text)};
    if (trim(rest).empty()) return {number};
    return is_unit(rest) ? Reading{number, std::string(trim(rest))} : Reading{std::string(text)};
}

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
                parse_reading(trim(line.substr(equals + 1)));
        } else if (++malformed <= max_metric_problems) {
            const auto quoted = Secrets().hidden_in({std::string(line)});
            metrics.problems.push_back(
                fmt::format("metrics line {}: expected NAME=VALUE: {}", number,
                            printable(quoted.front().substr(0, longest_shown))));
        }
    }
    if (malformed > max_metric_problems) {
        metrics.problems.push_back(fmt::format("metrics: {} more are malformed",
                                               counted(malformed - max_metric_problems, "line")));
    }
    return metrics;
}

Result<std::vector<MetricPattern>> parse_metric_patterns(std::string_view text) {
    const auto expected = failure(
        "expected NAME[:UNIT[:higher|lower]]=PATTERN, such as 'rate:GF/s:higher=Rate: (\\S+)'");
    std::vector<MetricPattern> patterns;
    for (const auto& line : split(text, "\n")) {
        const auto equals = line.find('=');
        if (equals == line.npos || equals + 1 == line.size()) return expected;
        std::string head = line.substr(0, equals);
        const auto take = [&] {
            const auto colon = std::min(head.find(':'), head.size());
            std::string part(trim(std::string_view(head).substr(0, colon)));
            head.erase(0, colon + 1);
            return part;
        };
        MetricPattern pattern{take(), take(), lower(take()), line.substr(equals + 1)};
        const Names directions{"", "higher", "lower"};
        if (pattern.better.empty() && contains(directions, lower(pattern.unit)))
            pattern.better = lower(std::exchange(pattern.unit, ""));
        if (pattern.name.empty() || !head.empty() || !contains(directions, pattern.better))
            return expected;
        patterns.push_back(std::move(pattern));
    }
    if (patterns.empty()) return expected;
    if (patterns.size() > max_metric_patterns)
        return failure("this is over the pattern limit of {} patterns", max_metric_patterns);
    return patterns;
}

}  // namespace slurmgate::benchmark
