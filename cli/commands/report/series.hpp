// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/commands/report/direction.hpp"
#include "cli/commands/report/run.hpp"
#include "cli/pages/figures.hpp"
#include "common/run_report/median.hpp"

// Which runs belong together.
namespace slurmgate::reporting {

/// The runs of one series on one node count, oldest first.
using Repeats = std::vector<const Run*>;

/// What is measured: a metric by its name, or with no name the run time.
struct Measure {
    std::optional<std::string> metric;
    /// A run that has the metric in another unit has no value.
    std::string unit;
    Better better = Better::lower;
    /// The run gave that direction, which was not read from the name or the unit.
    bool is_better_stated = false;

    /// With the unit and the direction of the newest of the runs that has it.
    static Measure named(const std::string& metric, const Repeats& runs);

    std::string name() const { return metric.value_or("run time"); }
    std::optional<double> of(const Run& run) const;
    /// With its unit, if that is known; "-" for none.
    std::string text(std::optional<double> value) const;
};

enum class Scaling { unstated, strong, weak };

/// One benchmark: the runs that have the same tags.
struct Series {
    /// Without those that tell runs apart. Untagged runs go by `job_name`.
    Tags tags;
    std::map<unsigned, Repeats> by_nodes;

    /// By the tag `scaling`, else by the word `strong` or `weak` in the tag `variant`.
    Scaling scaling() const;
    /// Oldest first.
    Repeats runs() const;
};

/// Those that matter most come first: a stated direction, a rate, a time, and what at least varies.
std::vector<Measure> metrics_of(const Repeats& runs);

/// In the order of their tags. They point into `runs`.
std::vector<Series> group_runs(const std::vector<Run>& runs, const Names& ignored_tags);

/// The tags that all of several series share; none if there is only one.
Tags shared_tags(const std::vector<Series>& series);
/// `machine=daint, variant=strong`.
std::string tags_text(const Tags& tags, const Tags& left_out = {});

Repeats completed_runs(const Repeats& runs);
/// Of those that did not complete: `2 failed, 1 running`.
std::string other_states(const Repeats& runs);
Repeats newest(Repeats runs, std::size_t count);
/// From the completed runs alone: one that failed early would look fast.
std::vector<double> values_of(const Repeats& runs, const Measure& measure);

}  // namespace slurmgate::reporting
