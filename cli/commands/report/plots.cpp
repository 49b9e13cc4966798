// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/plots.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace slurmgate::reporting {
namespace {

/// Scaling and start-up describe today's code, not the whole history.
constexpr std::size_t recent_runs = 5;
constexpr std::size_t max_bars = 14;
constexpr std::size_t max_labelled_points = 10;

std::string nodes_name(unsigned nodes) { return nodes == 0 ? "unknown" : counted(nodes, "node"); }

std::string describe(const Run& run) {
    const auto commit = run.tags.find("commit");
    return fmt::format("job {}, {}, {}{}", run.job(), nodes_name(run.nodes),
                       utc_text(run.time.value_or(0)),
                       commit == run.tags.end() ? "" : ", commit " + commit->second);
}

std::vector<double> heights(const std::vector<Line>& lines) {
    std::vector<double> values;
    for (const auto& line : lines) {
        for (const auto& point : line.points) values.push_back(point.y);
    }
    return values;
}

Axis value_axis(const Measure& measure, const std::vector<Line>& lines) {
    const auto values = heights(lines);
    // On a linear axis, the lines of a wide scaling study would lie on top of each other.
    constexpr double widest_linear = 8;
    const double least = values.empty() ? 0 : std::ranges::min(values);
    constexpr std::size_t longest_title = 18;
    auto title = measure.unit.empty() ? measure.metric.value_or("Seconds") : measure.unit;
    if (title.size() > longest_title) title = "Value";
    return least > 0 && std::ranges::max(values) > widest_linear * least
               ? logarithmic_axis(title + " (log scale)", values)
               : linear_axis(title, values);
}

/// Node counts and their run times.
std::vector<Point> recent_times(const Series& series) {
    std::vector<Point> times;
    for (const auto& [nodes, runs] : series.by_nodes) {
        const auto seconds = median(values_of(newest(completed_runs(runs), recent_runs), {}));
        if (nodes == 0 || !seconds || *seconds <= 0) continue;
        times.push_back({static_cast<double>(nodes), *seconds,
                         fmt::format("{}: {}", nodes_name(nodes), Measure().text(seconds))});
    }
    return times;
}

Line ideal(std::string name, const std::vector<Point>& times, double first, double last,
           Line::Kind kind = Line::Kind::ideal) {
    return {std::move(name), 0, kind, {{times.front().x, first}, {times.back().x, last}}};
}

}  // namespace

std::optional<LineChart> history_plot(const Series& series, const Measure& measure) {
    LineChart chart{.title = measure.metric.value_or("Run time"), .note = "each completed run"};
    std::vector<double> times;
    std::size_t colour = 0;
    for (const auto& [nodes, runs] : series.by_nodes) {
        Line line{.name = nodes_name(nodes), .colour = colour++};
        for (const auto* run : runs) {
            const auto value = measure.of(*run);
            if (!run->time) continue;
            // Failures count in every plot's range, so that a series' plots line up.
            times.push_back(*run->time);
            if (run->completed() && value) {
                line.points.push_back(
                    {*run->time, *value, measure.text(value) + ": " + describe(*run)});
            } else if (run->failed() && !measure.metric) {
                chart.failures.push_back({*run->time, 0, run->state + ": " + describe(*run)});
            }
        }
        if (!line.points.empty()) chart.lines.push_back(std::move(line));
    }
    if (chart.lines.empty() && chart.failures.empty()) return std::nullopt;

    if (chart.lines.size() == 1 && chart.lines[0].points.size() == 1) {
        auto& only = chart.lines[0].points[0];
        only.label = measure.text(only.y);
    }
    chart.x = time_axis("Started (UTC)", std::ranges::min(times), std::ranges::max(times));
    chart.y = value_axis(measure, chart.lines);
    return chart;
}

std::optional<LineChart> plot_against_nodes(const Series& series, const Measure& measure) {
    Line middle{.name = "recent median"};
    Line least{.name = "least", .kind = Line::Kind::ideal};
    Line most{.name = "most", .kind = Line::Kind::second_ideal};
    std::vector<double> counts;
    bool has_spread = false;
    for (const auto& [nodes, runs] : series.by_nodes) {
        const auto values = values_of(newest(completed_runs(runs), recent_runs), measure);
        const auto value = median(values);
        if (nodes == 0 || !value) continue;
        const auto [low, high] = std::ranges::minmax(values);
        const double count = counts.emplace_back(nodes);
        middle.points.push_back(
            {count, *value,
             fmt::format("{}: {}, from {} to {}", nodes_name(nodes), measure.text(value),
                         measure.text(low), measure.text(high))});
        least.points.push_back({count, low});
        most.points.push_back({count, high});
        has_spread |= low != high;
    }
    if (counts.size() < 2) return std::nullopt;
    LineChart chart{.title = measure.name(), .note = "against nodes", .x = node_axis(counts)};
    if (has_spread) chart.lines = {least, most};
    chart.lines.push_back(std::move(middle));
    chart.y = value_axis(measure, chart.lines);
    return chart;
}

std::optional<LineChart> scaling_plot(const Series& series) {
    const auto times = recent_times(series);
    if (times.size() < 2) return std::nullopt;
    const Point& base = times.front();
    const double growth = times.back().x / base.x;
    const auto scaling = series.scaling();

    Line measured{.name = "recent median", .points = times};
    std::vector<double> counts;
    for (auto& point : measured.points) {
        counts.push_back(point.x);
        if (scaling == Scaling::unstated) continue;
        const double speed_up = base.y / point.y;
        const double percent = 100 * speed_up * (scaling == Scaling::strong ? base.x / point.x : 1);
        point.y = scaling == Scaling::strong ? speed_up : percent;
        point.tip += fmt::format(", {:.0f}% efficient", percent);
        if (point.x != base.x && (times.size() <= max_labelled_points || point.x == times.back().x))
            point.label = fmt::format("{:.0f}%", percent);
    }

    LineChart chart{.x = node_axis(counts)};
    const auto reference = nodes_name(static_cast<unsigned>(base.x));
    if (scaling == Scaling::strong) {
        chart.title = "Strong scaling";
        chart.note = "labels give parallel efficiency";
        chart.lines = {ideal("ideal", times, 1, growth), measured};
        chart.y = logarithmic_axis("Speed-up over " + reference, heights(chart.lines));
    } else if (scaling == Scaling::weak) {
        chart.title = "Weak scaling";
        chart.note = "against the run time on " + reference;
        chart.lines = {ideal("ideal", times, 100, 100), measured};
        chart.y = linear_axis("Efficiency (%)", heights(chart.lines));
    } else {
        chart.title = "Scaling";
        chart.note = "no tag says scaling=strong or weak";
        chart.lines = {ideal("ideal strong", times, base.y, base.y / growth),
                       ideal("ideal weak", times, base.y, base.y, Line::Kind::second_ideal),
                       measured};
        chart.y = logarithmic_axis("Seconds (log scale)", heights(chart.lines));
    }
    return chart;
}

std::optional<BarChart> start_up_plot(const Series& series) {
    BarChart chart{.title = "Start-up time",
                   .note = "recent medians",
                   .parts = {"striping", "stage-in", "pre hook", "node check", "local images"}};
    for (const auto& [nodes, runs] : series.by_nodes) {
        // Failed runs count here: a slow start may be why they failed.
        auto staged = runs;
        std::erase_if(staged, [](const Run* run) {
            return std::ranges::none_of(
                start_up_steps, [&](auto step) { return run->step_seconds(step).has_value(); });
        });
        if (staged.empty()) continue;
        BarChart::Bar bar{.name = nodes_name(nodes)};
        for (const auto step : start_up_steps) {
            std::vector<double> lengths;
            for (const auto* run : newest(staged, recent_runs))
                lengths.push_back(run->step_seconds(step).value_or(0));
            bar.seconds.push_back(median(lengths).value_or(0));
        }
        chart.bars.push_back(std::move(bar));
    }
    if (chart.bars.empty()) return std::nullopt;
    if (chart.bars.size() > max_bars) {
        chart.bars.erase(chart.bars.begin(), chart.bars.end() - max_bars);
        chart.note += fmt::format(", {} largest node counts", max_bars);
    }
    return chart;
}

}  // namespace slurmgate::reporting
