// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/csv.hpp"

#include <array>
#include <set>

#include "cli/commands/report/series.hpp"
#include "cli/pages/csv_line.hpp"

namespace slurmgate::reporting {
namespace {

constexpr std::array members{
    "job_id",      "array_job_id", "array_task_id", "restart_count", "job_name", "state",
    "exit_code",   "user",         "cluster",       "partition",     "account",  "qos",
    "reservation", "nodes",        "tasks",         "cpus_per_task", "cores",    "gpus",
    "node_list",   "time_limit",   "run_seconds"};
constexpr std::array hardware{"cpu_model", "gpu_model", "energy_joules"};
constexpr std::array times{"submit_time", "start_time", "end_time"};
constexpr std::array steps{"stripe",    "stage-in", "pre",         "post",
                           "stage-out", "check",    "local-images"};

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
    headings.insert(headings.end(), hardware.begin(), hardware.end());
    for (const auto& name : tags) headings.push_back("tag:" + name);
    for (const auto& name : metrics) headings.push_back("metric:" + name);
    headings.insert(headings.end(), {"problems", "path"});

    auto csv = csv_line(headings);
    for (const auto& run : runs) {
        Strings cells;
        for (const auto* name : members) cells.push_back(plain_text(run.document[name]));
        for (const auto* name : times) {
            const auto time = run.document[name].number();
            cells.push_back(time ? utc_text(*time, "%F %T") : "");
        }
        for (const auto* name : steps) cells.push_back(plain_text(run.step_seconds(name)));
        for (const auto* name : hardware) cells.push_back(plain_text(run.document[name]));
        for (const auto& name : tags)
            cells.push_back(run.tags.contains(name) ? run.tags.at(name) : "");
        for (const auto& name : metrics) cells.push_back(plain_text(run.document["metrics"][name]));
        cells.insert(cells.end(), {join(run.problems(), "\n"), run.path});
        csv += csv_line(cells);
    }
    return csv;
}

}  // namespace slurmgate::reporting
