// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/commands/report/csv.hpp"
#include "cli/commands/report/jube.hpp"
#include "cli/commands/report/page.hpp"
#include "cli/commands/report/sheets.hpp"
#include "cli/commands/report/significance.hpp"
#include "cli/commands/report/step_runs.hpp"
#include "cli/commands/report/suspect_nodes.hpp"
#include "cli/pages/html_file.hpp"
#include "common/base/files.hpp"
#include "common/base/hostlist.hpp"
#include "common/base/units.hpp"

namespace slurmgate {
namespace {

using namespace reporting;

const std::pair<const char*, Better> direction_options[] = {{"--higher-is-better", Better::higher},
                                                            {"--lower-is-better", Better::lower},
                                                            {"--ignore-metric", Better::unknown}};

Names listed(const Invocation& invocation, const char* option) {
    return split(join(invocation.values(option), ","));
}

Result<> check_options(const Invocation& invocation) {
    if (invocation.has("--csv") && (invocation.has("--html") || invocation.json))
        return failure("--csv goes with neither --html nor --json; choose one");
    if (invocation.has("--nodes") &&
        (invocation.has("--csv") || invocation.has("--html") || invocation.has("--baseline")))
        return failure("--nodes goes with none of --csv, --html and --baseline");
    for (const auto* option :
         {"--tolerance", "--baseline-runs", "--higher-is-better", "--lower-is-better",
          "--ignore-metric", "--allow-missing", "--ignore-hardware"}) {
        if (invocation.has(option) && !invocation.has("--baseline"))
            return failure("{} needs --baseline PATH", option);
    }
    return {};
}

Result<Criteria> read_criteria(const Invocation& invocation) {
    Criteria criteria{.allows_missing = invocation.has("--allow-missing"),
                      .ignores_hardware = invocation.has("--ignore-hardware")};
    if (const auto text = invocation.value("--tolerance")) {
        char* end = nullptr;
        const double percent = std::strtod(text->c_str(), &end);
        const std::string rest = end;
        if (rest == *text || !(rest.empty() || rest == "%") || !std::isfinite(percent) ||
            percent < 0) {
            return failure("--tolerance takes a percentage such as 5 or 2.5, not '{}'",
                           printable(*text));
        }
        criteria.tolerance_percent = percent;
    }
    if (const auto text = invocation.value("--baseline-runs")) {
        criteria.baseline_runs = parse_count(*text).value_or(0);
        if (criteria.baseline_runs == 0)
            return failure("--baseline-runs takes a count from 1, not '{}'", printable(*text));
    }
    for (const auto& [option, better] : direction_options) {
        for (const auto& name : listed(invocation, option)) {
            if (criteria.directions.emplace(name, better).first->second != better)
                return failure("the metric '{}' is named in two options", printable(name));
        }
    }
    return criteria;
}

/// A misspelt metric would go unjudged for ever.
void warn_of_unknown_metrics(const Criteria& criteria, const std::vector<Series>& series,
                             Invocation& invocation) {
    Names known;
    for (const auto& one : series) {
        for (const auto& metric : metrics_of(completed_runs(one.runs())))
            add_once(known, metric.name());
    }
    Diagnostics warnings;
    for (const auto& [name, better] : criteria.directions) {
        if (better == Better::unknown || contains(known, name)) continue;
        warnings.warning({}, fmt::format("no completed run has a number for '{}'", printable(name)),
                         printable(did_you_mean(name, known)));
    }
    invocation.report(warnings);
}

/// Loads the reports, and lists the files that it skips.
Result<Collection> load(const Names& paths, Invocation& invocation) {
    auto found = collect_runs(paths);
    if (!found) return found;
    for (const auto& [path, message] : found->skipped) {
        invocation.document["skipped"].push(Json::object({{"path", path}, {"message", message}}));
        if (!invocation.json) fmt::print(stderr, "slurmgate: skipped: {}\n", printable(message));
    }
    if (found->runs.empty()) {
        return failure("no run report in {}; a directory is searched for *.json",
                       printable(join(paths)));
    }
    return found;
}

Result<> add_all_jube_results(std::vector<Run>& runs) {
    std::size_t added = 0;
    for (auto& run : runs) {
        const auto count = run.state == "running" ? 0 : add_jube_results(run);
        if (!count) return failure("{}", printable(count.error()));
        added += *count;
    }
    fmt::print(stderr, "Added {} from JUBE.\n", counted(added, "result"));
    return {};
}

// Standard output holds only the list, so that it can go into --exclude.
Exit list_suspect_nodes(const std::vector<Run>& runs, Invocation& invocation) {
    Table table({{"Node"},
                 {"Runs", Table::Align::right},
                 {"Bad", Table::Align::right},
                 {"Slowest", Table::Align::right},
                 {"Last reason"}});
    Json list = Json::array();
    const auto suspects = suspect_nodes(runs);
    for (const auto& node : suspects) {
        table.add({node.name, std::to_string(node.runs), std::to_string(node.bad),
                   std::to_string(node.slowest), node.reason});
        list.push(Json::object({{"node", node.name},
                                {"runs", node.runs},
                                {"bad", node.bad},
                                {"slowest", node.slowest},
                                {"reason", node.reason}}));
    }
    const std::string exclude = fold_hosts(names_of(suspects));
    invocation.document.set("nodes", list).set("exclude", exclude);
    if (!invocation.json)
        fmt::print(
            stderr, "{}",
            suspects.empty() ? "No node was bad or slowest in several runs.\n" : table.to_text());
    invocation.print("{}\n", exclude);
    return Exit::fine;
}

Json runs_json(const std::vector<Run>& runs) {
    Json list = Json::array();
    for (const auto& run : runs)
        list.push(Json::object({{"path", run.path}, {"report", run.document}}));
    return list;
}

/// A check that compared nothing must not pass.
Result<Exit> conclude(const Comparison& comparison, const Names& disjoint) {
    // Runs of other series altogether are a mistake in the tags, and no regression.
    if (comparison.judged() == comparison.count(Verdict::missing) &&
        !(comparison.shares_series && comparison.regressions() > 0)) {
        if (comparison.count(Verdict::other_hardware) > 0)
            return failure(
                "the baseline ran on other hardware; to compare anyway, add --ignore-hardware");
        return failure("no completed run has the tags and node count of one in the baseline{}",
                       disjoint.empty() ? ""
                                        : fmt::format("; if they are alike, add --ignore-tag {}",
                                                      printable(join(disjoint, ","))));
    }
    if (comparison.regressions() > 0) return Exit::finding;
    if (!comparison.lacks_baseline_runs()) return Exit::fine;
    return failure(
        "a result looks worse, but it takes {} runs in the baseline to tell that from noise",
        least_baseline_runs);
}

Result<Exit> report(Invocation& invocation) {
    const auto criteria =
        check_options(invocation).and_then([&] { return read_criteria(invocation); });
    if (!criteria) return tl::make_unexpected(criteria.error());
    auto ignored_tags = listed(invocation, "--ignore-tag");
    ignored_tags.insert(ignored_tags.end(), {"commit", "pipeline"});

    invocation.document.set("skipped", Json::array());
    auto found = load(invocation.values("PATH"), invocation);
    if (!found) return tl::make_unexpected(found.error());
    if (const auto added =
            invocation.has("--add-jube-results") ? add_all_jube_results(found->runs) : Result<>();
        !added)
        return tl::make_unexpected(added.error());
    if (invocation.has("--nodes")) return list_suspect_nodes(found->runs, invocation);
    const auto runs = with_step_runs(found->runs);
    const auto series = group_runs(runs, ignored_tags);
    const auto shared = shared_tags(series);
    if (invocation.json)
        invocation.document.set("series", summary_json(series)).set("runs", runs_json(found->runs));

    std::optional<Comparison> comparison;
    Result<Exit> outcome = Exit::fine;
    if (invocation.has("--baseline")) {
        const auto earlier = load(invocation.values("--baseline"), invocation);
        if (!earlier) return tl::make_unexpected(earlier.error());
        const auto earlier_runs = with_step_runs(earlier->runs);
        const auto baseline = group_runs(earlier_runs, ignored_tags);
        warn_of_unknown_metrics(*criteria, series, invocation);
        comparison = compare(series, baseline, *criteria);
        invocation.document.set("comparison", comparison->to_json());
        outcome = conclude(*comparison, disjoint_tags(series, baseline));
    }

    const auto heading =
        shared.empty() ? "" : fmt::format("All series: {}\n", printable(tags_text(shared)));
    const auto verdicts =
        comparison ? comparison_sheet(*comparison, shared).to_text() + comparison->summary() + "\n"
                   : "";
    if (const auto path = invocation.value("--html")) {
        if (const auto written =
                write_page(*path, to_page({runs, found->skipped}, series, comparison));
            !written)
            return tl::make_unexpected(written.error());
        invocation.document.set("html", *path);
        invocation.print("{}{}Wrote {} with {}.\n", comparison ? heading : "", verdicts,
                         printable(*path), counted(found->runs.size(), "run"));
    } else if (invocation.has("--csv")) {
        invocation.print("{}", to_csv(runs));
        if (comparison) fmt::print(stderr, "{}{}", heading, verdicts);
    } else {
        invocation.print("{}{}{}{}", heading, summary_sheet(series, shared).to_text(),
                         comparison ? "\n" : "", verdicts);
        const auto troubled =
            std::ranges::count_if(runs, [](const Run& run) { return !run.problems().empty(); });
        if (troubled > 0)
            invocation.print(
                "A step, staging or metrics went wrong in {}; --csv and --html say how.\n",
                counted(troubled, "run"));
    }
    return outcome;
}

}  // namespace

Command report_command() {
    using Kind = Parameter::Kind;
    return {
        .name = "report",
        .help = "Tabulate, plot and compare benchmark run reports",
        .parameters =
            {{Kind::positionals, "PATH", "A report, or a directory to search for *.json", "", true},
             {Kind::flag, "--csv", "Print a row for each run, for a spreadsheet"},
             {Kind::option, "--html", "Write one self-contained page with plots", "FILE"},
             {Kind::flag, "--nodes",
              "List the nodes to exclude: those that were bad or slowest in several runs"},
             {Kind::flag, "--add-jube-results",
              "Add what 'jube analyse' has found to the reports' files"},
             {Kind::repeatable, "--ignore-tag",
              "A tag that does not tell series apart, like commit and pipeline", "TAG"},
             {Kind::repeatable, "--baseline", "Compare with these reports; exit 1 on a regression",
              "PATH"},
             {Kind::option, "--tolerance", "How much worse is still fine (default: 5)", "PERCENT"},
             {Kind::option, "--baseline-runs",
              "Use the baseline's newest N runs of each series and node count", "N"},
             {Kind::repeatable, "--higher-is-better", "This metric regresses by falling", "METRIC"},
             {Kind::repeatable, "--lower-is-better", "This metric regresses by rising", "METRIC"},
             {Kind::repeatable, "--ignore-metric", "This metric never regresses", "METRIC"},
             {Kind::flag, "--allow-missing", "Pass over what only the baseline has runs of"},
             {Kind::flag, "--ignore-hardware",
              "Also compare runs with another cluster, CPUs or GPUs"}},
        .run = report};
}

}  // namespace slurmgate
