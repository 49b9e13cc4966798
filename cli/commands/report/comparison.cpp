// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/comparison.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

namespace slurmgate::reporting {
namespace {

struct Sides {
    Repeats current;
    Repeats baseline;
};

/// A baseline that is a whole history may hold the new runs too, which would hide their change.
Repeats earlier_runs(const Sides& sides) {
    std::set<std::size_t> current;
    for (const auto* run : sides.current) current.insert(run->fingerprint);
    const auto all = completed_runs(sides.baseline);
    auto earlier = all;
    std::erase_if(earlier, [&](const Run* run) { return current.contains(run->fingerprint); });
    return earlier.empty() ? all : earlier;
}

std::vector<Measure> measures_of(const Sides& sides) {
    std::vector<Measure> measures{Measure{}};
    const auto completed = completed_runs(sides.current);
    // If either side has no runs, one row for the run time is enough.
    if (completed.empty() || sides.baseline.empty()) return measures;
    std::set<std::string> names;
    for (const auto* runs : {&completed, &sides.baseline}) {
        for (const auto* run : *runs) {
            for (const auto& [name, value] : run->metrics) names.insert(name);
        }
    }
    for (const auto& name : names) measures.push_back({name});
    return measures;
}

Better direction(const Measure& measure, const Criteria& criteria) {
    if (!measure.metric) return Better::lower;
    const auto stated = criteria.directions.find(*measure.metric);
    return stated != criteria.directions.end() ? stated->second : direction_of(*measure.metric);
}

Verdict judge(const Difference& difference, const Repeats& runs, double tolerance_percent) {
    if (!difference.baseline) return Verdict::no_baseline;
    if (!difference.current) {
        const bool broke = completed_runs(runs).empty() && std::ranges::any_of(runs, &Run::failed);
        // A script may exit 0 although its solver never ran.
        const bool lost_result =
            !completed_runs(runs).empty() && difference.better != Better::unknown;
        return broke || lost_result ? Verdict::failed : Verdict::missing;
    }
    if (difference.better == Better::unknown) return Verdict::not_judged;
    const double rise = *difference.current - *difference.baseline;
    // Rounding must not push a change of exactly the tolerance over it.
    constexpr double rounding = 1e-12;
    if (std::abs(rise) <= std::abs(*difference.baseline) * (tolerance_percent / 100 + rounding))
        return Verdict::unchanged;
    return (rise > 0) == (difference.better == Better::higher) ? Verdict::improved
                                                               : Verdict::regressed;
}

}  // namespace

std::optional<double> Difference::change_percent() const {
    if (!baseline || !current) return std::nullopt;
    if (*current == *baseline) return 0;
    const double percent = (*current - *baseline) / std::abs(*baseline) * 100;
    return std::isfinite(percent) ? std::optional(percent) : std::nullopt;
}

std::size_t Comparison::judged() const {
    return std::ranges::count_if(differences, [](const Difference& difference) {
        return difference.is_regression() || difference.verdict == Verdict::improved ||
               difference.verdict == Verdict::unchanged;
    });
}

std::size_t Comparison::regressions() const {
    return std::ranges::count_if(differences, &Difference::is_regression);
}

std::string Comparison::summary() const {
    if (judged() == 0) return "Nothing could be compared with the baseline.";
    return fmt::format("{} in {}, at a tolerance of {}%.",
                       regressions() == 0 ? "No regression" : counted(regressions(), "regression"),
                       counted(judged(), "comparison"), tolerance_percent);
}

Json Comparison::to_json() const {
    Json list = Json::array();
    for (const auto& difference : differences) {
        Json tags = Json::object();
        for (const auto& [name, value] : difference.tags) tags.set(name, value);
        list.push(Json::object({{"tags", tags},
                                {"nodes", difference.nodes},
                                {"metric", difference.measure.metric},
                                {"better", name_of(difference.better)},
                                {"baseline", difference.baseline},
                                {"current", difference.current},
                                {"baseline_runs", difference.baseline_runs},
                                {"current_runs", difference.current_runs},
                                {"change_percent", difference.change_percent()},
                                {"verdict", name_of(difference.verdict)}}));
    }
    return Json::object({{"tolerance_percent", tolerance_percent},
                         {"compared", judged()},
                         {"regressions", regressions()},
                         {"differences", list}});
}

Comparison compare(const std::vector<Series>& current, const std::vector<Series>& baseline,
                   const Criteria& criteria) {
    std::map<std::pair<Tags, unsigned>, Sides> pairs;
    for (const auto& series : current) {
        for (const auto& [nodes, runs] : series.by_nodes)
            pairs[{series.tags, nodes}].current = runs;
    }
    for (const auto& series : baseline) {
        for (const auto& [nodes, runs] : series.by_nodes)
            pairs[{series.tags, nodes}].baseline = runs;
    }

    Comparison comparison{.tolerance_percent = criteria.tolerance_percent};
    for (auto& [key, sides] : pairs) {
        sides.baseline = newest(earlier_runs(sides), criteria.baseline_runs);
        if (sides.current.empty() && sides.baseline.empty()) continue;
        for (const auto& measure : measures_of(sides)) {
            const auto before = values_of(sides.baseline, measure);
            const auto after = values_of(sides.current, measure);
            Difference difference{.tags = key.first,
                                  .nodes = key.second,
                                  .measure = measure,
                                  .better = direction(measure, criteria),
                                  .baseline = median(before),
                                  .current = median(after),
                                  .baseline_runs = before.size(),
                                  .current_runs = after.size()};
            difference.verdict = judge(difference, sides.current, criteria.tolerance_percent);
            comparison.differences.push_back(std::move(difference));
        }
    }
    std::stable_partition(comparison.differences.begin(), comparison.differences.end(),
                          std::mem_fn(&Difference::is_regression));
    return comparison;
}

Better direction_of(std::string_view metric) {
    static const RE2 rate(
        "(/|_per_)(s|sec|second|hour|day)$|(flops|iops|[kmgt]bps)$|"
        "(^|_)(bandwidth|throughput|speedup|efficiency)(_|$)");
    static const RE2 duration("(^|_)((run|wall)?time|seconds|latency)(_(s|ms|us|ns))?$");
    auto name = lower(metric);
    std::ranges::replace_if(
        name, [](char c) { return c == '-' || c == '.' || c == ' '; }, '_');
    if (RE2::PartialMatch(name, duration)) return Better::lower;
    return RE2::PartialMatch(name, rate) ? Better::higher : Better::unknown;
}

Names disjoint_tags(const std::vector<Series>& current, const std::vector<Series>& baseline) {
    std::set<Tags::value_type> known;
    std::set<std::string> names;
    for (const auto& series : baseline) known.insert(series.tags.begin(), series.tags.end());
    for (const auto* side : {&current, &baseline}) {
        for (const auto& series : *side) {
            for (const auto& [name, value] : series.tags) names.insert(name);
        }
    }
    for (const auto& series : current) {
        for (const auto& tag : series.tags) {
            if (known.contains(tag)) names.erase(tag.first);
        }
    }
    return {names.begin(), names.end()};
}

std::string_view name_of(Verdict verdict) {
    constexpr std::array names{"regressed",  "failed",  "improved",   "unchanged",
                               "not judged", "missing", "no baseline"};
    return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Better better) {
    constexpr std::array names{"unknown", "lower", "higher"};
    return names.at(static_cast<std::size_t>(better));
}

}  // namespace slurmgate::reporting
