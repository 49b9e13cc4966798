// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands/report/direction.hpp"
#include "cli/commands/report/series.hpp"

// New runs against a baseline, like with like.
namespace slurmgate::reporting {

enum class Verdict {
    regressed,
    /// A new run failed, or completed without a result that the baseline has.
    failed,
    /// A new run was cancelled or is still running.
    unfinished,
    /// Only the baseline has runs.
    missing,
    /// Worse beyond the tolerance, but the runs are too few to tell that from noise.
    inconclusive,
    improved,
    unchanged,
    /// Nobody said which way is better.
    not_judged,
    other_hardware,
    /// The baseline has no value.
    no_baseline,
};

struct Criteria {
    double tolerance_percent = 5;
    /// How many of the baseline's newest completed runs count, for each series and node count.
    std::size_t baseline_runs = std::numeric_limits<std::size_t>::max();
    /// By metric; overrides what its name suggests.
    std::map<std::string, Better> directions;
    bool allows_missing = false;
    bool ignores_hardware = false;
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
    /// On each side, to settle an inconclusive verdict.
    std::optional<std::size_t> runs_needed;
    /// What the verdict leaves unsaid, or "".
    std::string note;

    bool is_regression() const { return verdict <= Verdict::missing; }
    /// None from a baseline of 0.
    std::optional<double> change_percent() const;
};

/// Past this, the tables leave out the results that have no direction.
constexpr std::size_t most_unjudged_shown = 20;

struct Comparison {
    double tolerance_percent = 0;
    /// Regressions first, then what is inconclusive.
    std::vector<Difference> differences;
    /// Some series has runs on both sides.
    bool shares_series = false;

    std::size_t judged() const;
    std::size_t regressions() const;
    std::size_t count(Verdict verdict) const;
    /// Whether a result looks worse, and the baseline is too short to show its noise.
    bool lacks_baseline_runs() const;
    std::string summary() const;
    Json to_json() const;
};

Comparison compare(const std::vector<Series>& current, const std::vector<Series>& baseline,
                   const Criteria& criteria);

/// The tags that have no value in common on the two sides.
Names disjoint_tags(const std::vector<Series>& current, const std::vector<Series>& baseline);

std::string_view name_of(Verdict verdict);

}  // namespace slurmgate::reporting
