// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/pages/axis.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "cli/pages/figures.hpp"

namespace slurmgate::reporting {
namespace {

constexpr int max_ticks = 6;
constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;
// Beyond these, sums of values would overflow or vanish.
constexpr double largest = 1e300;
constexpr double smallest = 1e-300;

/// The least of 1, 2, 5, 10, 20 and so on that is no less than `rough`.
double round_step(double rough) {
    const double power = std::pow(10, std::floor(std::log10(rough)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power >= rough) return factor * power;
    }
    return 10 * power;
}

std::string tick_label(double value) {
    for (const auto& [unit, suffix] : {std::pair{1e15, "P"}, {1e12, "T"}, {1e9, "G"}, {1e6, "M"}}) {
        if (std::abs(value) >= unit && std::abs(value) < 1000 * unit)
            return short_number(value / unit) + suffix;
    }
    return short_number(value);
}

void add_month_ticks(Axis& axis) {
    using namespace std::chrono;
    constexpr int max_labels = 4;
    const int stride =
        static_cast<int>(std::ceil((axis.high - axis.low) / (30 * day) / max_labels));
    const year_month_day first{sys_days(days(static_cast<long>(axis.low / day)))};
    for (auto month = first.year() / first.month();; month += months(stride)) {
        const double time =
            static_cast<double>(sys_days(month / 1).time_since_epoch().count()) * day;
        if (time > axis.high) return;
        if (time >= axis.low) axis.ticks.push_back({time, utc_text(time, "%b %Y")});
    }
}

}  // namespace

double Axis::fraction(double value) const {
    const auto scaled = [&](double number) { return is_logarithmic ? std::log(number) : number; };
    return (scaled(std::clamp(value, low, high)) - scaled(low)) / (scaled(high) - scaled(low));
}

Axis linear_axis(std::string title, const std::vector<double>& values) {
    double low = 0;
    double high = 0;
    for (const double value : values) {
        low = std::clamp(value, -largest, low);
        high = std::clamp(value, high, largest);
    }
    if (high - low < smallest) high = 1;
    const double step = round_step((high - low) / max_ticks);
    const auto first = static_cast<int>(std::floor(low / step));
    const auto last = static_cast<int>(std::ceil(high / step));
    Axis axis{.title = std::move(title), .low = first * step, .high = last * step};
    for (int at = first; at <= last; ++at) axis.ticks.push_back({at * step, tick_label(at * step)});
    return axis;
}

Axis logarithmic_axis(std::string title, const std::vector<double>& values) {
    const double low = std::clamp(std::ranges::min(values), smallest, largest);
    const double high = std::clamp(std::ranges::max(values), smallest, largest);
    // Small powers of two have too many digits for a label.
    const double base = high / low > 256 || low < 0.05 ? 10 : 2;
    const auto exponent = [&](double value) { return std::log2(value) / std::log2(base); };
    const auto first = static_cast<int>(std::floor(exponent(low)));
    const int last = std::max(first + 1, static_cast<int>(std::ceil(exponent(high))));
    Axis axis{std::move(title), std::pow(base, first), std::pow(base, last), true};
    for (int at = first; at <= last; at += (last - first - 1) / max_ticks + 1)
        axis.ticks.push_back({std::pow(base, at), tick_label(std::pow(base, at))});
    return axis;
}

Axis node_axis(const std::vector<double>& counts) {
    const double margin = std::max(1.01, std::pow(counts.back() / counts.front(), 0.04));
    Axis axis{"Nodes", counts.front() / margin, counts.back() * margin, true};
    constexpr double label_width = 0.1;
    for (const double count : counts) {
        if (axis.ticks.empty() ||
            axis.fraction(count) - axis.fraction(axis.ticks.back().value) >= label_width)
            axis.ticks.push_back({count, short_number(count)});
    }
    return axis;
}

Axis time_axis(const std::string& title, double first, double last) {
    const double margin = std::max((last - first) * 0.04, first == last ? hour : minute);
    Axis axis{.title = title, .low = first - margin, .high = last + margin};
    constexpr std::array steps{minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
                               hour,   2 * hour,   3 * hour,   6 * hour,    12 * hour,
                               day,    2 * day,    4 * day,    7 * day,     14 * day};
    const auto step = std::ranges::lower_bound(steps, (axis.high - axis.low) / max_ticks);
    if (step == steps.end()) {
        add_month_ticks(axis);
        return axis;
    }
    axis.title = title + utc_text(first, *step < day ? ", from %F" : ", from %Y");
    for (auto at = std::lround(std::ceil(axis.low / *step)); at * *step <= axis.high; ++at) {
        const double time = at * *step;
        axis.ticks.push_back({time, utc_text(time, std::fmod(time, day) == 0 ? "%d %b" : "%R")});
    }
    return axis;
}

}  // namespace slurmgate::reporting
