// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/report/step_runs.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "common/benchmark/commands.hpp"

namespace slurmgate::reporting {
namespace {

// A weak-scaling study changes a size from step to step.
std::string without_numbers(std::string command) {
    static const RE2 number("[0-9]+");
    RE2::GlobalReplace(&command, number, "N");
    return command;
}

Result<Run> run_of_step(const Run& job, const Json& step, const std::string& name) {
    const bool has_succeeded = step["exit_code"].number() == 0;
    const bool lacks_success = job.document["success_matched"].boolean() == false;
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

void add_step_runs(const Run& job, std::vector<Run>& runs) {
    const auto steps = job.document["user_steps"].items();
    std::map<std::string, std::vector<Json>> by_command;
    for (const auto& step : steps) {
        const std::string command = plain_text(step["command"]);
        const bool is_excused =
            step["may_fail"].boolean() == true && step["exit_code"].number() != 0;
        if (step["attempt"].number() == steps.back()["attempt"].number() &&
            step["nodes"].number() > 0 && !is_excused && !benchmark::is_mpi_daemon(command))
            by_command[without_numbers(command)].push_back(step);
    }
    for (const auto& [pattern, alike] : by_command) {
        const auto varies = [&alike = alike](const char* member) {
            return std::ranges::any_of(alike, [&](const Json& step) {
                return step[member].compact() != alike.front()[member].compact();
            });
        };
        if (!varies("nodes")) continue;
        for (const auto& step : alike) {
            if (auto run = run_of_step(job, step,
                                       varies("command") ? pattern : plain_text(step["command"])))
                runs.push_back(std::move(*run));
        }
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
