// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

namespace slurmgate::reporting {

/// A range that holds some values, and round numbers to label in it.
struct Axis {
    struct Tick {
        double value = 0;
        std::string label;
    };

    std::string title;
    double low = 0;
    double high = 1;
    bool is_logarithmic = false;
    std::vector<Tick> ticks;

    /// 0 at `low`, 1 at `high`.
    double fraction(double value) const;
};

/// Includes 0, so that noise looks as small as it is.
Axis linear_axis(std::string title, const std::vector<double>& values);
/// The values are positive, and there is at least one.
Axis logarithmic_axis(std::string title, const std::vector<double>& values);
/// Logarithmic, with ticks at these ascending counts where there is room.
Axis node_axis(const std::vector<double>& counts);
/// In seconds from 1970 on the clock that the title names.
Axis time_axis(const std::string& title, double first, double last);

}  // namespace slurmgate::reporting
