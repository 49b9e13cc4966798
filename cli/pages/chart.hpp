// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/pages/axis.hpp"
#include "cli/pages/markup.hpp"

// Figures in inline SVG. Colours are classes of the page's style sheet.
namespace slurmgate::reporting {

struct Point {
    double x = 0;
    double y = 0;
    /// Shown when the pointer rests on it.
    std::string tip;
    /// Printed beside it.
    std::string label;
};

struct Line {
    enum class Kind { measured, ideal, second_ideal };

    std::string name;
    std::size_t colour = 0;
    Kind kind = Kind::measured;
    std::vector<Point> points;
};

struct LineChart {
    std::string title;
    std::string note;
    Axis x;
    Axis y;
    std::vector<Line> lines;
    /// Marked above the plot, so `y` is unused.
    std::vector<Point> failures;
};

struct BarChart {
    struct Bar {
        std::string name;
        /// One for each of `parts`.
        std::vector<double> seconds;
    };

    std::string title;
    std::string note;
    Strings parts;
    std::vector<Bar> bars;
};

Markup draw(const LineChart& chart);
Markup draw(const BarChart& chart);

}  // namespace slurmgate::reporting
