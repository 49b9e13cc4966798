// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "cli/commands/report/series.hpp"
#include "cli/pages/chart.hpp"

// What is plotted for a series. Each gives nothing if the reports hold nothing to show.
namespace slurmgate::reporting {

/// A line for each node count.
std::optional<LineChart> history_plot(const Series& series, const Measure& measure);
/// The recent median on each node count, between the least and the most of those runs. Needs two
/// node counts.
std::optional<LineChart> plot_against_nodes(const Series& series, const Measure& measure);
std::optional<LineChart> scaling_plot(const Series& series);
std::optional<BarChart> start_up_plot(const Series& series);

}  // namespace slurmgate::reporting
