// SPDX-License-Identifier: GPL-2.0-or-later
// What programs write: logs, reports, Slurm's files and the output of commands.
#include <cmath>

#include "cli/commands/replay/judge.hpp"
#include "cli/commands/replay/sacct.hpp"
#include "cli/commands/report/csv.hpp"
#include "cli/commands/report/page.hpp"
#include "cli/commands/report/sheets.hpp"
#include "cli/slurm/generated_conf.hpp"
#include "cli/slurm/plugstack.hpp"
#include "common/benchmark/commands.hpp"
#include "common/benchmark/metrics.hpp"
#include "common/images/lfs.hpp"
#include "common/load/load_status.hpp"
#include "common/load/policy_archive.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/fuzz/sites.hpp"

namespace slurmgate::fuzz {
namespace {

const Policy& funds_policy() {
    static const auto policy = load_example(SLURMGATE_SOURCE_DIR "/tests/policies/funds.yaml");
    return *policy;
}

void replay(const Result<LogEntry>& entry) {
    if (!entry || !entry->request) return;
    static const auto every_field =
        load_example(SLURMGATE_SOURCE_DIR "/tests/cluster/agreement/policy.yaml");
    PastRequest past = *entry->request;
    // Otherwise the machine's directory would be asked.
    if (!past.user.groups) past.user.groups.emplace();
    for (const Policy* policy : {&funds_policy(), every_field.get()}) {
        const Stand stand(*policy, 0);
        ReplayJudge(*policy, stand.nothing, stand.cluster).judge(past);
    }
    require(!TimeZone().to_text(past.time).empty(), "a request's time can be shown");
}

void check_log_line(std::string_view text) { replay(read_log_entry(text)); }

void check_sacct(std::string_view text) {
    const Strings lines = split(text, "\n");
    const auto columns = SacctColumns::from_header(lines.empty() ? "" : lines.front());
    if (!columns || !*columns) return;
    for (const auto& line : lines) replay((*columns)->read(line));
}

// A report a line.
void check_reports(std::string_view text) {
    using namespace reporting;
    Collection found;
    for (const auto& line : split(text, "\n")) {
        if (auto run = parse_run(line)) found.runs.push_back(*std::move(run));
    }
    if (found.runs.empty()) return;
    const auto series = group_runs(found.runs, {"commit"});
    const std::vector<Run> older{found.runs.front()};
    const auto baseline = group_runs(older, {"commit"});
    const auto comparison = compare(series, baseline, {});
    const auto with_itself = compare(series, series, {});
    require(with_itself.count(Verdict::regressed) + with_itself.count(Verdict::missing) == 0,
            "runs do not regress from themselves");
    const std::string page = to_page(found, series, comparison);
    require(page.find("<script") == page.npos, "no report puts a script in the page");
    const std::string table =
        summary_sheet(series, {}).to_text() + comparison_sheet(comparison, {}).to_text();
    require(!contains(table, '\x1b'), "no report drives the terminal");
    const std::string csv = to_csv(found.runs);
    require(std::count(csv.begin(), csv.end(), '"') % 2 == 0, "every quote in the CSV is closed");
    require(Json::parse(summary_json(series).push(comparison.to_json()).compact()).has_value(),
            "the summary is JSON");
}

void check_metrics(std::string_view text) {
    require(!contains(benchmark::recorded_command({"sh", "-c", std::string(text)}, {}), '\n'),
            "a command is recorded on one line");
    const auto metrics = benchmark::parse_metrics(text);
    require(metrics.problems.size() <= benchmark::max_metric_problems + 1, "problems are few");
    for (const auto& [name, value] : metrics.values) {
        const auto* number = std::get_if<double>(&value.value);
        require(!name.empty() && (number == nullptr || std::isfinite(*number)),
                "a metric has a name, and JSON can hold its number");
    }
}

void check_lfs(std::string_view text) {
    const auto layout = benchmark::parse_layout(text, text.size() << 20U);
    require(!layout || layout->stripe_count <= text.size(), "each target of a layout was listed");
}

void check_slurm_conf(std::string_view text) {
    partitions_in(text);
    const auto conf = read_slurm_conf(on_disk(text, "slurm.conf"));
    const auto nodes = conf.and_then(node_inventory);
    if (!nodes) return;
    Diagnostics diagnostics;
    const auto generated =
        generate_conf(funds_policy().site, *conf, *nodes, {"/a", "/b"}, diagnostics);
    for (const auto& diagnostic : diagnostics.sorted()) diagnostic.render();
    for (const auto& requirement : generated.requirements) {
        require(requirement.is_met_by(requirement.merged_with(conf->value(requirement.key))),
                "a setting, once merged, needs no more", requirement.key);
    }
}

void check_plugstack(std::string_view text) {
    for (const auto& line : stack_lines(on_disk(text, "plugstack.conf")))
        require(!line.plugin.empty() && !contains(line.plugin + join(line.arguments), '#'),
                "a line names a plugin, and holds no comment");
}

void check_archive(std::string_view text) {
    const auto saved = PolicyArchive::parse(text);
    if (!saved) return;
    require_equal(PolicyArchive::parse(saved->to_json()).value().to_json(), saved->to_json(),
                  "the last good copy reads back the same");
}

void check_status(std::string_view text) {
    const auto saved = Json::parse(text).and_then(LoadStatus::from_json);
    if (!saved) return;
    require_equal(LoadStatus::from_json(saved->to_json()).value().to_json().compact(),
                  saved->to_json().compact(), "the status reads back the same");
}

}  // namespace

Parsers record_parsers() {
    return {{"log", check_log_line},
            {"sacct", check_sacct},
            {"reports", check_reports},
            {"metrics", check_metrics},
            {"lfs", check_lfs},
            {"slurm.conf", check_slurm_conf},
            {"plugstack.conf", check_plugstack},
            {"status", check_status},
            {"archive", check_archive}};
}

}  // namespace slurmgate::fuzz
