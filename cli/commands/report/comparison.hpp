// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands/report/series.hpp"

// New runs against a baseline, like with like.
namespace slurmgate::reporting {

enum class Better { unknown, lower, higher };

enum class Verdict {
    regressed,
    /// Runs failed and none completed, where the baseline's did.
    failed,
    improved,
    unchanged,
    /// Nobody said which way is better.
    not_judged,
    /// Only the baseline has a value.
    missing,
    /// The baseline has no value.
    no_baseline,
};

struct Criteria {
    double tolerance_percent = 5;
    /// How many of the baseline's newest completed runs count, for each series and node count.
    std::size_t baseline_runs = std::numeric_limits<std::size_t>::max();
    /// By metric; overrides what its name suggests.
    std::map<std::string, Better> directions;
};

/// One measure of one series on one node count.
struct Difference {
    Tags tags;
    unsigned nodes = 0;
    Measure measure;
    Better better = Better::unknown;
    /// Medians.
    std::optional<double> baseline;
    std::optional<double> current;
    std::size_t baseline_runs = 0;
    std::size_t current_runs = 0;
    Verdict verdict = Verdict::unchanged;

    bool is_regression() const {
        return verdict == Verdict::regressed || verdict == Verdict::failed;
    }
    /// None from a baseline of 0.
    std::optional<double> change_percent() const;
};

struct Comparison {
    double tolerance_percent = 0;
    /// Regressions first.
    std::vector<Difference> differences;

    std::size_t judged() const;
    std::size_t regressions() const;
    /// One sentence.
    std::string summary() const;
    Json to_json() const;
};

Comparison compare(const std::vector<Series>& current, const std::vector<Series>& baseline,
                   const Criteria& criteria);

/// What a metric's name suggests: `gflops` is better higher, `solve_seconds` lower.
Better direction_of(std::string_view metric);

/// The tags that have no value in common on the two sides.
Names disjoint_tags(const std::vector<Series>& current, const std::vector<Series>& baseline);

std::string_view name_of(Verdict verdict);
std::string_view name_of(Better better);

}  // namespace slurmgate::reporting
