// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/page.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <string_view>

#include "cli/commands/report/plots.hpp"
#include "cli/commands/report/sheets.hpp"
#include "cli/pages/html_file.hpp"

namespace slurmgate::reporting {
namespace {

constexpr std::size_t max_plotted_series = 100;
// Past these counts the rest is folded away, and a browser lays it out only when it is opened.
constexpr std::size_t open_series = 12;
constexpr std::size_t open_metrics = 4;
constexpr std::size_t open_failures = 3;
constexpr std::size_t open_rows = 100;

Markup folded(const std::string& summary, const Markup& content) {
    return Markup().add("<details><summary>{}</summary>{}</details>\n", summary, content);
}

Markup table(const Sheet& sheet) {
    const auto alignment = [&](std::size_t column) {
        return Markup(sheet.columns[column].align == Table::Align::right ? " class=n" : "");
    };
    constexpr std::array tones{"", " class=bad", " class=good", " class=faint"};
    Markup html(R"(<div class="sheet"><table><thead><tr>)");
    for (std::size_t at = 0; at < sheet.columns.size(); ++at)
        html.add("<th{}>{}", alignment(at), sheet.columns[at].heading);
    html.add("<tbody>\n");
    for (const auto& row : sheet.rows) {
        html.add("<tr{}>", Markup(tones.at(static_cast<std::size_t>(row.tone))));
        for (std::size_t at = 0; at < row.cells.size(); ++at)
            html.add("<td{}>{}", alignment(at), row.cells[at]);
        html.add("\n");
    }
    return html.add("</table></div>\n");
}

Markup table_or_fold(const Sheet& sheet) {
    if (sheet.rows.size() <= open_rows) return table(sheet);
    return folded(fmt::format("Show all {} rows", sheet.rows.size()), table(sheet));
}

Markup tile(std::size_t count, std::string_view name, std::string_view tone = "") {
    return Markup().add(R"(<div><b class="{}">{}</b>{}</div>)", count > 0 ? tone : "", count, name);
}

Markup header(const Repeats& runs, const Repeats& failed, const std::vector<Series>& series,
              const Tags& shared, const std::optional<Comparison>& comparison) {
    Names facts;
    if (!shared.empty()) facts.push_back(tags_text(shared));
    const auto dated = std::ranges::find_if(runs, [](const Run* run) { return bool(run->time); });
    if (dated != runs.end()) {
        const auto first = utc_text((*dated)->time.value_or(0));
        const auto last = utc_text(runs.back()->time.value_or(0));
        facts.push_back((first == last ? first : first + " to " + last) + " UTC");
    }
    const auto completed = completed_runs(runs).size();
    Markup tiles;
    tiles.add("{}{}{}{}", tile(series.size(), "series"),
              tile(runs.size(), runs.size() == 1 ? "run" : "runs"), tile(completed, "completed"),
              tile(failed.size(), "failed", "bad"));
    if (const auto others = runs.size() - completed - failed.size(); others > 0)
        tiles.add("{}", tile(others, "cancelled or running"));
    if (comparison) tiles.add("{}", tile(comparison->regressions(), "regressed", "bad"));
    return Markup().add("<h1>Benchmark report</h1><p>{}</p><div class=\"tiles\">{}</div>\n",
                        join(facts, " \u00b7 "), tiles);
}

Markup failures(const Repeats& failed, const Tags& shared) {
    if (failed.empty()) return {};
    Markup html;
    html.add("<h2>Failed runs</h2>{}", table(run_sheet(newest(failed, open_failures), shared)));
    if (failed.size() <= open_failures) return html;
    const Repeats older(failed.begin(), failed.end() - open_failures);
    return html.add("{}", folded(fmt::format("Show {} earlier", older.size()),
                                 table(run_sheet(older, shared))));
}

Markup plots(const Series& series) {
    Markup open;
    Markup rest;
    const auto add = [](Markup& grid, const auto& chart) {
        if (chart) grid.add("{}", draw(*chart));
    };
    const auto measures = metrics_of(completed_runs(series.runs()));
    const std::size_t metrics = measures.size();
    const std::size_t leading = std::min(metrics, open_metrics);
    for (std::size_t at = 0; at < leading; ++at)
        add(open, plot_against_nodes(series, measures[at]));
    add(open, history_plot(series, {}));
    add(open, scaling_plot(series));
    add(open, start_up_plot(series));
    for (std::size_t at = 0; at < metrics; ++at) {
        if (at >= leading) add(rest, plot_against_nodes(series, measures[at]));
        add(at < leading ? open : rest, history_plot(series, measures[at]));
    }
    if (open.text().empty()) return Markup("<p>No run has a result to plot.</p>");

    const auto grid = [](const Markup& figures) {
        return Markup().add(R"(<div class="plots">{}</div>)", figures);
    };
    Markup html = grid(open);
    if (const Sheet spread = spread_sheet(series); !spread.rows.empty())
        html.add("<h3>Spread over the ranks</h3>{}", table_or_fold(spread));
    if (metrics > leading)
        html.add("{}", folded("Show " + counted(metrics - leading, "more metric"), grid(rest)));
    return html;
}

/// If there are too many series, the ones that ran most recently.
std::vector<const Series*> plotted_series(const std::vector<Series>& series) {
    std::vector<const Series*> chosen;
    for (const auto& one : series) chosen.push_back(&one);
    if (chosen.size() <= open_series) return chosen;
    std::ranges::stable_sort(chosen, std::greater(), [](const Series* one) {
        double last = 0;
        for (const auto& [nodes, runs] : one->by_nodes)
            last = std::max(last, runs.back()->time.value_or(0));
        return last;
    });
    chosen.resize(std::min(chosen.size(), max_plotted_series));
    return chosen;
}

Markup series_sections(const std::vector<Series>& series, const Tags& shared) {
    Markup html;
    std::size_t count = 0;
    for (const auto* one : plotted_series(series)) {
        const auto name = tags_text(one->tags, shared);
        if (++count <= open_series) {
            html.add("<h2>{}</h2>{}\n", name, plots(*one));
        } else {
            if (count == open_series + 1) html.add("<h2>Series that ran earlier</h2>");
            html.add("{}", folded(name, plots(*one)));
        }
    }
    if (count < series.size()) {
        html.add(
            "<p>{} more series are only in the tables. If a tag differs on every run, "
            "name it in --ignore-tag.</p>",
            series.size() - count);
    }
    return html;
}

}  // namespace

std::string to_page(const Collection& found, const std::vector<Series>& series,
                    const std::optional<Comparison>& comparison) {
    Repeats runs;
    Repeats failed;
    for (const auto& run : found.runs) {
        runs.push_back(&run);
        if (run.failed()) failed.push_back(&run);
    }
    const auto shared = shared_tags(series);

    Markup page;
    page.add("{}", header(runs, failed, series, shared, comparison));
    page.add(R"(<nav><a href="#plots">Plots</a><a href="#medians">Medians</a>)"
             R"(<a href="#runs">All runs</a>)");
    if (!found.skipped.empty()) {
        page.add(R"(<a class="bad" href="#skipped">{} skipped</a>)",
                 counted(found.skipped.size(), "file"));
    }
    page.add("</nav>\n");
    if (comparison) {
        page.add("<h2>Against the baseline<small>{}</small></h2>{}", comparison->summary(),
                 table(comparison_sheet(*comparison, shared)));
    }
    page.add(R"({}<div id="plots">{}</div>)", failures(failed, shared),
             series_sections(series, shared));
    page.add(R"(<h2 id="medians">Medians<small>of the completed runs</small></h2>{})",
             table_or_fold(summary_sheet(series, shared)));
    page.add(R"(<h2 id="runs">All runs</h2>{})", table_or_fold(run_sheet(runs, shared)));
    if (!found.skipped.empty()) page.add(R"(<h2 id="skipped">Skipped files</h2>)");
    for (const auto& skipped : found.skipped) page.add("<p>{}</p>\n", skipped.message);
    return html_page("Benchmark report", page);
}

}  // namespace slurmgate::reporting
