// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/csv.hpp"

#include <re2/re2.h>

#include <array>
#include <set>

#include "cli/commands/report/series.hpp"

namespace slurmgate::reporting {
namespace {

constexpr std::array members{
    "job_id",      "array_job_id", "array_task_id", "restart_count", "job_name", "state",
    "exit_code",   "user",         "cluster",       "partition",     "account",  "qos",
    "reservation", "nodes",        "tasks",         "cpus_per_task", "cores",    "gpus",
    "node_list",   "time_limit",   "run_seconds"};
constexpr std::array times{"submit_time", "start_time", "end_time"};
constexpr std::array steps{"stripe", "stage-in", "pre", "post", "stage-out"};

std::string cell(const std::string& raw) {
    static const RE2 negative_number(R"(-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)");
    // A spreadsheet that splits at semicolons, as is usual in Europe, ignores our quotes.
    static const RE2 formula(R"((^|[;\n])([\s"]*[-=+@]))", RE2::Latin1);
    if (RE2::FullMatch(raw, negative_number)) return raw;
    // Of the control characters only the line feed is kept; CSV is also read on terminals.
    std::string text;
    for (const char c : raw) text += c == '\n' ? "\n" : printable({&c, 1});
    RE2::GlobalReplace(&text, formula, R"(\1'\2)");
    if (text.find_first_of(",;\"\n") == text.npos && trim(text) == text) return text;
    return '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string line(Strings cells) {
    for (auto& text : cells) text = cell(text);
    return join(cells, ",") + "\r\n";
}

}  // namespace

std::string to_csv(const std::vector<Run>& runs) {
    std::set<std::string> tags;
    std::set<std::string> metrics;
    for (const auto& run : runs) {
        for (const auto& [name, value] : run.tags) tags.insert(name);
        for (const auto& [name, value] : run.document["metrics"].members()) metrics.insert(name);
    }

    Strings headings(members.begin(), members.end());
    for (const auto* name : times) headings.push_back(fmt::format("{}_utc", name));
    for (const auto* name : steps) headings.push_back(replace_all(name, "-", "_") + "_seconds");
    for (const auto& name : tags) headings.push_back("tag:" + name);
    for (const auto& name : metrics) headings.push_back("metric:" + name);
    headings.insert(headings.end(), {"problems", "path"});

    auto csv = line(headings);
    for (const auto& run : runs) {
        Strings cells;
        for (const auto* name : members) cells.push_back(plain_text(run.document[name]));
        for (const auto* name : times) {
            const auto time = run.document[name].number();
            cells.push_back(time ? utc_text(*time, "%F %T") : "");
        }
        for (const auto* name : steps) cells.push_back(plain_text(run.step_seconds(name)));
        for (const auto& name : tags) cells.push_back(plain_text(run.document["tags"][name]));
        for (const auto& name : metrics) cells.push_back(plain_text(run.document["metrics"][name]));
        cells.insert(cells.end(), {join(run.problems(), "\n"), run.path});
        csv += line(cells);
    }
    return csv;
}

}  // namespace slurmgate::reporting
