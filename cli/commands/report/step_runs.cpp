// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/step_runs.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/benchmark/commands.hpp"

namespace slurmgate::reporting {
namespace {

// A weak-scaling study changes a size from step to step.
std::string without_numbers(std::string command) {
    static const RE2 number("[0-9]+");
    RE2::GlobalReplace(&command, number, "N");
    return command;
}

Result<Run> run_of_step(const Run& job, const Json& step, const std::string& name,
                        bool judges_success) {
    const bool has_succeeded = step["exit_code"].number() == 0;
    const bool lacks_success = job.document["success_matched"].boolean() == false ||
                               (judges_success && step["shows_success"].boolean() != true);
    Json document =
        Json::object({{"format", 1},
                      {"state", has_succeeded && !lacks_success ? "completed" : "failed"},
                      {"run_seconds", step["seconds"]}});
    if (!has_succeeded && (job.state == "running" || job.state == "cancelled"))
        document.set("state", job.state);
    for (const char* member :
         {"job_id", "array_job_id", "array_task_id", "job_name", "cluster", "cpu_model",
          "gpu_model", "superseded", "metric_units", "metric_directions"})
        document.set(member, job.document[member]);
    for (const char* member : {"nodes", "exit_code", "start_time", "metrics", "metric_spread"})
        document.set(member, step[member]);
    for (const char* member : {"cores", "gpus"}) {
        if (const auto all = job.document[member].number(); all && job.nodes > 0)
            document.set(member, *all * step["nodes"].number().value_or(0) / job.nodes);
    }
    return run_from(document).map([&](Run run) {
        run.path = job.path;
        run.tags = job.tags;
        run.tags["step"] = name;
        return run;
    });
}

using Steps = std::vector<Json>;

std::size_t distinct(const Steps& steps, const Names& members) {
    std::set<std::string> seen;
    for (const auto& step : steps) {
        std::string values;
        for (const auto& member : members) values += step[member].compact();
        seen.insert(values);
    }
    return seen.size();
}

void add_study(const Run& job, const std::string& name, const Steps& steps,
               std::vector<Run>& runs) {
    // If the script prints the success only afterwards, that holds for all its steps.
    const bool judges_success = std::ranges::any_of(
        steps, [](const Json& step) { return step["shows_success"].boolean() == true; });
    for (const auto& step : steps) {
        if (auto run = run_of_step(job, step, name, judges_success))
            runs.push_back(std::move(*run));
    }
}

void add_step_runs(const Run& job, std::vector<Run>& runs) {
    const Steps steps = job.document["user_steps"].items();
    const RE2 job_id(fmt::format(R"(([^0-9 ]){}([^0-9]|$))",
                                 RE2::QuoteMeta(plain_text(job.document["job_id"]))));
    std::map<std::string, Steps> by_command;
    for (const auto& step : steps) {
        std::string command = plain_text(step["command"]);
        RE2::GlobalReplace(&command, job_id, R"(\1%j\2)");
        const bool is_excused =
            step["may_fail"].boolean() == true && step["exit_code"].number() != 0;
        if (step["attempt"].number() == steps.back()["attempt"].number() &&
            step["nodes"].number() > 0 && !is_excused && !benchmark::is_mpi_daemon(command))
            by_command[command].push_back(step);
    }
    std::map<std::string, Steps> by_pattern;
    for (const auto& [command, alike] : by_command) {
        if (distinct(alike, {"nodes"}) > 1) {
            add_study(job, command, alike, runs);
        } else {
            Steps& similar = by_pattern[without_numbers(replace_all(command, "%j", "0"))];
            similar.insert(similar.end(), alike.begin(), alike.end());
        }
    }
    // Two commands on one node count would be two studies, which nothing tells apart.
    for (const auto& [pattern, similar] : by_pattern) {
        const std::size_t counts = distinct(similar, {"nodes"});
        if (counts > 1 && counts == distinct(similar, {"nodes", "command"}))
            add_study(job, pattern, similar, runs);
    }
}

}  // namespace

std::vector<Run> with_step_runs(std::vector<Run> runs) {
    std::vector<Run> steps;
    for (const auto& job : runs) add_step_runs(job, steps);
    runs.insert(runs.end(), steps.begin(), steps.end());
    std::ranges::stable_sort(runs, {}, &Run::time);
    return runs;
}

}  // namespace slurmgate::reporting
