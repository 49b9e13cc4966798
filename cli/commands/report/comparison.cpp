// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <tuple>
#include <utility>

#include "cli/commands/report/significance.hpp"

namespace slurmgate::reporting {
namespace {

// That a comparison of unchanged code fails, however many results it has.
constexpr double chance_of_false_alarm = 0.02;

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

/// `gpus 1, now 4`, or "". What only one report says is no difference.
std::string hardware_difference(const Run& earlier, const Run& run) {
    Strings parts;
    for (const char* name : {"cluster", "cores", "gpus", "cpu_model", "gpu_model"}) {
        const auto before = plain_text(earlier.document[name]);
        const auto now = plain_text(run.document[name]);
        if (!before.empty() && !now.empty() && before != now)
            parts.push_back(fmt::format("{} {}, now {}", name, before, now));
    }
    return join(parts, "; ");
}

/// Leaves out the completed runs that have none like them among `others`. Returns a note on those,
/// or "".
std::string drop_unlike(Repeats& runs, const Repeats& others, bool are_earlier) {
    std::string difference;
    const auto left_out = std::erase_if(runs, [&](const Run* run) {
        return run->completed() && !others.empty() &&
               std::ranges::none_of(others, [&](const Run* other) {
                   auto found = are_earlier ? hardware_difference(*run, *other)
                                            : hardware_difference(*other, *run);
                   if (!found.empty()) difference = found;
                   return found.empty();
               });
    });
    return left_out > 0
               ? fmt::format("without {} with {}",
                             counted(left_out, are_earlier ? "run" : "new run"), difference)
               : "";
}

std::string keep_same_hardware(Sides& sides) {
    Strings notes{drop_unlike(sides.baseline, completed_runs(sides.current), true),
                  drop_unlike(sides.current, sides.baseline, false)};
    std::erase(notes, "");
    return join(notes, "; ");
}

std::vector<Measure> measures_of(const Sides& sides) {
    std::vector<Measure> measures{Measure{}};
    const auto completed = completed_runs(sides.current);
    // If either side has no runs, one row for the run time is enough.
    if (completed.empty() || sides.baseline.empty()) return measures;
    Repeats all = sides.baseline;
    all.insert(all.end(), completed.begin(), completed.end());
    for (auto& measure : metrics_of(all)) measures.push_back(std::move(measure));
    return measures;
}

Better direction(const Measure& measure, const Criteria& criteria) {
    const auto stated =
        measure.metric ? criteria.directions.find(*measure.metric) : criteria.directions.end();
    return stated != criteria.directions.end() ? stated->second : measure.better;
}

/// A difference, with the values behind its medians.
struct Candidate {
    Difference difference;
    std::vector<double> before;
    std::vector<double> after;
    /// No verdict stands in the way of comparing them.
    bool is_open = false;
};

// The run time's row tells of the runs that did not complete.
std::optional<Verdict> verdict_on_runs(Difference& difference, const Repeats& runs) {
    const auto completed = completed_runs(runs).size();
    if (runs.empty()) return Verdict::missing;
    if (completed < runs.size() && !difference.measure.metric) {
        difference.note = fmt::format("{} of {}", other_states(runs), counted(runs.size(), "run"));
        return std::ranges::any_of(runs, &Run::failed) ? Verdict::failed : Verdict::unfinished;
    }
    if (!difference.baseline) return Verdict::no_baseline;
    if (difference.better == Better::unknown) return Verdict::not_judged;
    if (difference.current_runs == completed) return std::nullopt;
    // A script may exit 0 although its solver never ran.
    difference.note = fmt::format("{} of {} without it", completed - difference.current_runs,
                                  counted(completed, "run"));
    return Verdict::failed;
}

void judge(Candidate& candidate, double tolerance_percent, double chance) {
    Difference& difference = candidate.difference;
    const double baseline = difference.baseline.value();
    const double rise = difference.current.value() - baseline;
    // Rounding must not push a change of exactly the tolerance over it.
    constexpr double rounding = 1e-12;
    if (std::abs(rise) <= std::abs(baseline) * (tolerance_percent / 100 + rounding)) return;
    const bool is_better = (rise > 0) == (difference.better == Better::higher);
    const ShiftTest test(std::move(candidate.before), std::move(candidate.after));
    if (test.is_significant(rise > 0, chance)) {
        difference.verdict = is_better ? Verdict::improved : Verdict::regressed;
    } else if (!is_better) {
        difference.verdict = Verdict::inconclusive;
        difference.runs_needed = test.runs_needed(rise > 0, chance);
        difference.note = difference.runs_needed
                              ? fmt::format("needs {} runs on each side", *difference.runs_needed)
                              : "the runs are too noisy";
    }
}

void add_candidates(const Tags& tags, unsigned nodes, Sides sides, const Criteria& criteria,
                    std::vector<Candidate>& candidates) {
    std::erase_if(sides.current, [](const Run* run) { return run->is_superseded(); });
    sides.baseline = earlier_runs(sides);
    const std::string left_out = criteria.ignores_hardware ? "" : keep_same_hardware(sides);
    sides.baseline = newest(sides.baseline, criteria.baseline_runs);
    if (sides.current.empty() && (sides.baseline.empty() || criteria.allows_missing)) return;
    for (const auto& measure : measures_of(sides)) {
        auto before = values_of(sides.baseline, measure);
        auto after = values_of(sides.current, measure);
        Difference difference{.tags = tags,
                              .nodes = nodes,
                              .measure = measure,
                              .better = direction(measure, criteria),
                              .baseline = median(before),
                              .current = median(after),
                              .baseline_runs = before.size(),
                              .current_runs = after.size(),
                              .note = measure.metric ? "" : left_out};
        auto verdict = verdict_on_runs(difference, sides.current);
        if (verdict == Verdict::no_baseline && sides.baseline.empty() && !left_out.empty())
            verdict = Verdict::other_hardware;
        if (verdict == Verdict::no_baseline && measure.metric) {
            if (const auto unit = Measure::named(measure.name(), sides.baseline).unit;
                !unit.empty())
                difference.note = "the baseline has it in " + unit;
        }
        difference.verdict = verdict.value_or(Verdict::unchanged);
        candidates.push_back(
            {std::move(difference), std::move(before), std::move(after), !verdict});
    }
}

// A step's command may hold a date or the like, so that the same job has a study by a new name. The
// job itself is compared all the same.
bool may_be_renamed_study(const Series& earlier, const std::vector<Series>& current,
                          const std::vector<Series>& baseline) {
    const auto job_tags = [](Tags tags) {
        tags.erase("step");
        return tags;
    };
    return earlier.tags.contains("step") && std::ranges::any_of(current, [&](const Series& one) {
               return one.tags.contains("step") && job_tags(one.tags) == job_tags(earlier.tags) &&
                      std::ranges::find(baseline, one.tags, &Series::tags) == baseline.end();
           });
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
        return difference.verdict <= Verdict::unchanged;
    });
}

std::size_t Comparison::regressions() const {
    return std::ranges::count_if(differences, &Difference::is_regression);
}

std::size_t Comparison::count(Verdict verdict) const {
    return std::ranges::count(differences, verdict, &Difference::verdict);
}

bool Comparison::lacks_baseline_runs() const {
    return std::ranges::any_of(differences, [](const Difference& difference) {
        return difference.verdict == Verdict::inconclusive &&
               difference.baseline_runs < least_baseline_runs;
    });
}

std::string Comparison::summary() const {
    if (judged() == 0) return "Nothing could be compared with the baseline.";
    std::string text = fmt::format("{} in {}, at a tolerance of {}%.",
                                   regressions() > 0 ? counted(regressions(), "regression")
                                   : count(Verdict::inconclusive) > 0 ? "No certain regression"
                                                                      : "No regression",
                                   counted(judged(), "comparison"), tolerance_percent);
    if (const auto open = count(Verdict::inconclusive); open > 0)
        text += fmt::format(" {} {} inconclusive.", open, open == 1 ? "is" : "are");
    if (const auto unjudged = count(Verdict::not_judged); unjudged > most_unjudged_shown)
        text += fmt::format(" {} results have no direction, and only --json lists them.", unjudged);
    if (const auto fresh = count(Verdict::no_baseline); fresh > 0)
        text += fmt::format(" {} no baseline, and {} not compared.",
                            counted(fresh, "result") + (fresh == 1 ? " has" : " have"),
                            fresh == 1 ? "was" : "were");
    if (const auto apart = count(Verdict::other_hardware); apart > 0)
        text +=
            fmt::format(" For {}, the baseline ran on other hardware.", counted(apart, "result"));
    return text;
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
                                {"verdict", name_of(difference.verdict)},
                                {"runs_needed", difference.runs_needed},
                                {"note", difference.note}}));
    }
    return Json::object({{"tolerance_percent", tolerance_percent},
                         {"compared", judged()},
                         {"regressions", regressions()},
                         {"inconclusive", count(Verdict::inconclusive)},
                         {"differences", list}});
}

Comparison compare(const std::vector<Series>& current, const std::vector<Series>& baseline,
                   const Criteria& criteria) {
    std::map<std::pair<Tags, unsigned>, Sides> pairs;
    for (const auto& series : current) {
        for (const auto& [nodes, runs] : series.by_nodes)
            pairs[{series.tags, nodes}].current = runs;
    }
    bool shares_series = false;
    for (const auto& series : baseline) {
        const bool is_shared =
            std::ranges::find(current, series.tags, &Series::tags) != current.end();
        shares_series |= is_shared;
        if (!is_shared && may_be_renamed_study(series, current, baseline)) continue;
        for (const auto& [nodes, runs] : series.by_nodes)
            pairs[{series.tags, nodes}].baseline = runs;
    }

    std::vector<Candidate> candidates;
    for (const auto& [key, sides] : pairs)
        add_candidates(key.first, key.second, sides, criteria, candidates);
    const auto tests = static_cast<double>(std::ranges::count_if(candidates, &Candidate::is_open));
    Comparison comparison{.tolerance_percent = criteria.tolerance_percent,
                          .shares_series = shares_series};
    for (auto& candidate : candidates) {
        if (candidate.is_open)
            judge(candidate, criteria.tolerance_percent, chance_of_false_alarm / tests);
        comparison.differences.push_back(std::move(candidate.difference));
    }
    std::ranges::stable_sort(comparison.differences, {}, [](const Difference& one) {
        return std::tuple(!one.is_regression(), !one.measure.is_better_stated,
                          one.verdict != Verdict::inconclusive);
    });
    return comparison;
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
    constexpr std::array names{"regressed",      "failed",     "unfinished", "missing",
                               "inconclusive",   "improved",   "unchanged",  "not judged",
                               "other hardware", "no baseline"};
    return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace slurmgate::reporting
