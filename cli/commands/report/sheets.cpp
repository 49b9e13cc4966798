// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/sheets.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace slurmgate::reporting {
namespace {

constexpr auto right = Table::Align::right;
constexpr std::size_t max_metric_columns = 8;

std::string nodes_text(unsigned nodes) { return nodes == 0 ? "-" : std::to_string(nodes); }

std::pair<std::optional<double>, std::optional<double>> extremes(const std::vector<double>& all) {
    if (all.empty()) return {};
    return {std::ranges::min(all), std::ranges::max(all)};
}

/// The metrics that most series have.
Names metric_columns(const std::vector<Series>& series) {
    std::map<std::string, std::size_t> uses;
    Names names;
    for (const auto& one : series) {
        for (const auto& metric : metrics_of(completed_runs(one.runs()))) {
            if (++uses[metric.name()] == 1) names.push_back(metric.name());
        }
    }
    std::ranges::stable_sort(
        names, [&](const auto& left, const auto& other) { return uses[left] > uses[other]; });
    names.resize(std::min(names.size(), max_metric_columns));
    return names;
}

Sheet::Tone tone_of(const Difference& difference) {
    if (difference.is_regression()) return Sheet::Tone::bad;
    if (difference.verdict == Verdict::improved) return Sheet::Tone::good;
    return difference.verdict <= Verdict::unchanged ? Sheet::Tone::plain : Sheet::Tone::faint;
}

}  // namespace

std::string Sheet::to_text() const {
    Table table(columns);
    for (const auto& row : rows) table.add(row.cells);
    return table.to_text();
}

Sheet summary_sheet(const std::vector<Series>& series, const Tags& shared) {
    Sheet sheet;
    sheet.columns = {{"Series"},         {"Nodes", right},   {"Runs", right},  {"Run time", right},
                     {"Fastest", right}, {"Slowest", right}, {"Newest", right}};
    const auto metrics = metric_columns(series);
    for (const auto& name : metrics) sheet.columns.push_back({name, right});
    sheet.columns.push_back({"Not completed"});
    for (const auto& one : series) {
        for (const auto& [nodes, runs] : one.by_nodes) {
            const Measure time;
            const auto times = values_of(runs, time);
            const auto [fastest, slowest] = extremes(times);
            Strings cells{tags_text(one.tags, shared),
                          nodes_text(nodes),
                          std::to_string(runs.size()),
                          time.text(median(times)),
                          time.text(fastest),
                          time.text(slowest),
                          time.text(times.empty() ? std::nullopt : std::optional(times.back()))};
            for (const auto& name : metrics) {
                const Measure metric = Measure::named(name, completed_runs(runs));
                cells.push_back(metric.text(median(values_of(runs, metric))));
            }
            cells.push_back(other_states(runs));
            sheet.rows.push_back(
                {std::move(cells), runs.back()->failed() ? Sheet::Tone::bad : Sheet::Tone::plain});
        }
    }
    return sheet;
}

Sheet comparison_sheet(const Comparison& comparison, const Tags& shared) {
    Sheet sheet;
    sheet.columns = {{"Series"},        {"Nodes", right},    {"Measure"},
                     {"Better"},        {"Baseline", right}, {"Now", right},
                     {"Change", right}, {"Runs", right},     {"Verdict"}};
    const bool shows_unjudged = comparison.count(Verdict::not_judged) <= most_unjudged_shown;
    for (const auto& difference : comparison.differences) {
        if (!shows_unjudged && difference.verdict == Verdict::not_judged) continue;
        const auto& measure = difference.measure;
        const auto change = difference.change_percent();
        // The baseline may have series that lack the shared tags.
        const bool shares = std::ranges::includes(difference.tags, shared);
        sheet.rows.push_back(
            {{tags_text(difference.tags, shares ? shared : Tags()), nodes_text(difference.nodes),
              measure.name(), std::string(name_of(difference.better)),
              measure.text(difference.baseline), measure.text(difference.current),
              change ? fmt::format("{:+.1f}%", *change) : "-",
              fmt::format("{} / {}", difference.baseline_runs, difference.current_runs),
              std::string(name_of(difference.verdict)) +
                  (difference.note.empty() ? "" : ": " + difference.note)},
             tone_of(difference)});
    }
    return sheet;
}

Sheet run_sheet(const Repeats& runs, const Tags& shared) {
    Sheet sheet;
    sheet.columns = {{"Started (UTC)"}, {"Job"},
                     {"Name"},          {"Tags"},
                     {"Nodes", right},  {"Run time", right},
                     {"State"},         {"Metrics and problems"}};
    for (auto at = runs.rbegin(); at != runs.rend(); ++at) {
        const Run& run = **at;
        Messages notes;
        for (const auto& metric : metrics_of({&run}))
            notes.push_back(metric.name() + "=" + metric.text(metric.of(run)));
        for (const auto& [name, value] : run.document["metrics"].members()) {
            if (!run.metrics.contains(name)) notes.push_back(name + "=" + plain_text(value));
        }
        if (notes.size() > max_metric_columns) notes = {first_few(notes, max_metric_columns)};
        for (auto& problem : run.problems()) notes.push_back(std::move(problem));
        const auto code = plain_text(run.document["exit_code"]);
        const auto tone = run.completed() ? Sheet::Tone::plain : Sheet::Tone::faint;
        sheet.rows.push_back(
            {{run.time ? utc_text(*run.time) : "-", run.job(), plain_text(run.document["job_name"]),
              tags_text(run.tags, shared), nodes_text(run.nodes), Measure().text(run.seconds),
              run.completed() || code.empty() ? run.state : run.state + " (" + code + ")",
              join(notes)},
             run.failed() ? Sheet::Tone::bad : tone});
    }
    return sheet;
}

Sheet spread_sheet(const Series& series) {
    Sheet sheet;
    sheet.columns = {{"Metric"}, {"Nodes", right},  {"Job"},         {"Least", right},
                     {"On"},     {"Median", right}, {"Most", right}, {"On"}};
    for (const auto& metric : metrics_of(completed_runs(series.runs()))) {
        for (const auto& [nodes, runs] : series.by_nodes) {
            for (const auto* run : newest(completed_runs(runs), 1)) {
                const Json spread = run->document["metric_spread"][metric.name()];
                if (spread.is_null() || !metric.of(*run)) continue;
                sheet.rows.push_back(
                    {{metric.name(), nodes_text(nodes), run->job(),
                      metric.text(spread["min"].number()), plain_text(spread["min_node"]),
                      metric.text(spread["median"].number()), metric.text(spread["max"].number()),
                      plain_text(spread["max_node"])}});
            }
        }
    }
    return sheet;
}

Json summary_json(const std::vector<Series>& series) {
    Json list = Json::array();
    for (const auto& one : series) {
        Json tags = Json::object();
        for (const auto& [name, value] : one.tags) tags.set(name, value);
        const auto measures = metrics_of(completed_runs(one.runs()));
        for (const auto& [nodes, runs] : one.by_nodes) {
            Json metrics = Json::object();
            for (const auto& metric : measures)
                metrics.set(metric.name(), median(values_of(runs, metric)));
            list.push(Json::object({{"tags", tags},
                                    {"nodes", nodes},
                                    {"runs", runs.size()},
                                    {"completed", completed_runs(runs).size()},
                                    {"run_seconds", median(values_of(runs, {}))},
                                    {"metrics", metrics}}));
        }
    }
    return list;
}

}  // namespace slurmgate::reporting
