// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/significance.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace slurmgate::reporting {
namespace {

namespace statistics = boost::math::statistics;

constexpr std::size_t most_runs_advised = 200;
constexpr double chance_of_false_outlier = 0.005;
// In standard deviations of the baseline.
constexpr double farthest_repeat = 4;

void put_on_one_scale(std::vector<double>& baseline, std::vector<double>& current) {
    const double least = std::min(std::ranges::min(baseline), std::ranges::min(current));
    const double most = std::max(std::ranges::max(baseline), std::ranges::max(current));
    // Squares of the raw values could overflow.
    const double unit = std::max({-least, most, std::numeric_limits<double>::min()});
    for (auto* values : {&baseline, &current}) {
        for (double& value : *values) value = least > 0 ? std::log(value) : value / unit;
    }
}

// One wild run of the baseline would pass for noise, and hide any regression. This is Grubbs's
// test, again and again while most runs are left.
void drop_wild_runs(std::vector<double>& baseline) {
    const std::size_t fewest = std::max(least_baseline_runs, baseline.size() * 2 / 3);
    std::ranges::sort(baseline);
    while (baseline.size() > fewest) {
        auto others = baseline;
        const double middle = statistics::median(others);
        const bool is_top = baseline.back() - middle > middle - baseline.front();
        const double suspect = is_top ? baseline.back() : baseline.front();
        others.assign(baseline.begin() + (is_top ? 0 : 1), baseline.end() - (is_top ? 1 : 0));
        const auto count = static_cast<double>(others.size());
        const double spread = std::sqrt(statistics::sample_variance(others) * (1 + 1 / count));
        const double critical = quantile(complement(boost::math::students_t(count - 1),
                                                    chance_of_false_outlier / 2 / (count + 1)));
        // Runs that are all equal say nothing of their noise.
        if (spread == 0 || std::abs(suspect - statistics::mean(others)) <= critical * spread)
            return;
        baseline = std::move(others);
    }
}

}  // namespace

ShiftTest::ShiftTest(std::vector<double> baseline, std::vector<double> current)
    : current_runs_(current.size()) {
    put_on_one_scale(baseline, current);
    drop_wild_runs(baseline);
    baseline_runs_ = baseline.size();
    if (baseline_runs_ >= least_baseline_runs) {
        // One wild repeat would otherwise pass for noise, and hide what the others show.
        const double middle = statistics::median(current);
        const double reach = farthest_repeat * std::sqrt(statistics::sample_variance(baseline));
        for (double& value : current) value = std::clamp(value, middle - reach, middle + reach);
    }
    shift_ = statistics::mean(current) - statistics::mean(baseline);
    const double squares = statistics::variance(baseline) * static_cast<double>(baseline_runs_) +
                           statistics::variance(current) * static_cast<double>(current_runs_);
    variance_ = squares / std::max(static_cast<double>(baseline_runs_ + current_runs_) - 2, 1.0);
}

bool ShiftTest::is_significant_with(std::size_t least_runs, bool upwards, double chance) const {
    if (std::max(baseline_runs_, least_runs) < least_baseline_runs) return false;
    const auto before = static_cast<double>(std::max(baseline_runs_, least_runs));
    const auto after = static_cast<double>(std::max(current_runs_, least_runs));
    const double critical =
        quantile(complement(boost::math::students_t(before + after - 2), chance));
    return (upwards ? shift_ : -shift_) >
           critical * std::sqrt(variance_ * (1 / before + 1 / after));
}

bool ShiftTest::is_significant(bool upwards, double chance) const {
    return is_significant_with(0, upwards, chance);
}

std::optional<std::size_t> ShiftTest::runs_needed(bool upwards, double chance) const {
    for (std::size_t runs = 1; runs <= most_runs_advised; ++runs) {
        if (is_significant_with(runs, upwards, chance)) return runs;
    }
    return std::nullopt;
}

}  // namespace slurmgate::reporting
