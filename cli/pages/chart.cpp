// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/pages/chart.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/pages/figures.hpp"

namespace slurmgate::reporting {
namespace {

constexpr int width = 390;
constexpr int height = 240;
constexpr std::size_t colours = 8;
/// With more points, they are too close to aim at, and their tooltips would bloat the page.
constexpr std::size_t max_tipped_points = 120;

/// The plot's area in the picture.
struct Frame {
    int left = 62;
    int right = width - 28;
    int top = 24;
    int bottom = height - 42;

    double x(const Axis& axis, double value) const {
        return std::lerp(left, right, axis.fraction(value));
    }
    double y(const Axis& axis, double value) const {
        return std::lerp(bottom, top, axis.fraction(value));
    }
};

void draw_x_axis(Markup& svg, const Frame& frame, const Axis& axis) {
    for (const auto& tick : axis.ticks) {
        svg.add(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4}</text>)",
                frame.x(axis, tick.value), frame.top, frame.bottom + 4, frame.bottom + 18,
                tick.label);
    }
    svg.add(R"(<path class="axis" d="M{} {}H{}"/><text x="{}" y="{}">{}</text>)", frame.left,
            frame.bottom, frame.right, (frame.left + frame.right) / 2, height - 5, axis.title);
}

void draw_y_axis(Markup& svg, const Frame& frame, const Axis& axis) {
    for (const auto& tick : axis.ticks) {
        svg.add(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/>)"
                R"(<text class="end" x="{3}" y="{1:.1f}" dy="4">{4}</text>)",
                frame.left, frame.y(axis, tick.value), frame.right, frame.left - 6, tick.label);
    }
    svg.add(R"svg(<text transform="translate(11 {})rotate(-90)">{}</text>)svg",
            (frame.top + frame.bottom) / 2, axis.title);
}

std::string class_of(const Line& line) {
    if (line.kind == Line::Kind::ideal) return "ideal";
    if (line.kind == Line::Kind::second_ideal) return "ideal dotted";
    const bool is_reused = line.colour / colours % 2 == 1;
    return fmt::format("c{}{}", line.colour % colours, is_reused ? " dotted" : "");
}

void draw_line(Markup& svg, const LineChart& chart, const Line& line, bool has_tips) {
    const Frame frame;
    Markup corners;
    Markup marks;
    // Many large marks would hide the line.
    const double radius = line.points.size() > 30 ? 1 : 3.5;
    for (const auto& point : line.points) {
        const double x = frame.x(chart.x, point.x);
        const double y = frame.y(chart.y, point.y);
        corners.add("{:.1f},{:.1f} ", x, y);
        if (line.kind == Line::Kind::measured && (has_tips || line.points.size() == 1)) {
            marks.add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)", x, y,
                      radius, point.tip);
        }
        if (!point.label.empty()) {
            marks.add(R"(<text class="value" x="{:.1f}" y="{:.1f}">{}</text>)", x,
                      y + (y + 20 < frame.bottom ? 18 : -9), point.label);
        }
    }
    svg.add(R"(<g class="{}"><polyline points="{}"/>{}</g>)", class_of(line), corners, marks);
}

Markup figure(const std::string& title, const std::string& note, const Markup& svg,
              const Markup& legend) {
    return Markup().add(R"(<figure><figcaption><h3>{0}</h3>{1}</figcaption>)"
                        R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg>)"
                        "<ul class=\"legend\">{5}</ul></figure>\n",
                        title, note, width, height, svg, legend);
}

}  // namespace

Markup draw(const LineChart& chart) {
    const Frame frame;
    Markup svg;
    Markup legend;
    draw_y_axis(svg, frame, chart.y);
    draw_x_axis(svg, frame, chart.x);
    std::size_t points = 0;
    for (const auto& line : chart.lines) points += line.points.size();
    for (const auto& line : chart.lines) {
        draw_line(svg, chart, line, points <= max_tipped_points);
        legend.add(R"(<li><i class="{}"></i>{}</li>)", class_of(line), line.name);
    }
    for (const auto& failure : chart.failures) {
        svg.add(R"(<path class="cross" d="M{:.1f} 7l8 8m0-8l-8 8"><title>{}</title></path>)",
                frame.x(chart.x, failure.x) - 4, failure.tip);
    }
    if (!chart.failures.empty()) legend.add(R"(<li><b class="bad">&times;</b> failed</li>)");
    return figure(chart.title, chart.note, svg, legend);
}

Markup draw(const BarChart& chart) {
    const Frame frame{.left = 80, .right = width - 52, .top = 12};
    std::vector<double> totals;
    for (const auto& bar : chart.bars)
        totals.push_back(std::reduce(bar.seconds.begin(), bar.seconds.end()));
    const auto axis = linear_axis("Seconds", totals);
    Markup svg;
    draw_x_axis(svg, frame, axis);

    const double pitch = static_cast<double>(frame.bottom - frame.top) / chart.bars.size();
    const double thickness = std::min(pitch * 0.7, 26.0);
    double middle = frame.top + pitch / 2;
    for (const auto& bar : chart.bars) {
        double sum = 0;
        for (std::size_t part = 0; part < chart.parts.size(); ++part) {
            const double left = frame.x(axis, sum);
            sum += bar.seconds[part];
            svg.add(R"(<rect class="p{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">)"
                    "<title>{}: {} s</title></rect>",
                    part, left, middle - thickness / 2, frame.x(axis, sum) - left, thickness,
                    chart.parts[part], short_number(bar.seconds[part]));
        }
        svg.add(R"(<text class="end" x="{0}" y="{1:.1f}">{2}</text>)"
                R"(<text class="value start" x="{3:.1f}" y="{1:.1f}">{4} s</text>)",
                frame.left - 6, middle + 4, bar.name, frame.x(axis, sum) + 6,
                fmt::format("{:.{}f}", sum, sum < 1 ? 2 : 1));
        middle += pitch;
    }

    Markup legend;
    for (std::size_t part = 0; part < chart.parts.size(); ++part)
        legend.add(R"(<li><i class="box p{}"></i>{}</li>)", part, chart.parts[part]);
    return figure(chart.title, chart.note, svg, legend);
}

}  // namespace slurmgate::reporting
