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

// `mktemp` gives each run another name.
std::string command_of(const Json& step) {
    static const RE2 temporary(R"(\btmp\.[A-Za-z0-9]{10}\b)");
    std::string command = plain_text(step["command"]);
    RE2::GlobalReplace(&command, temporary, "tmp.X");
    return command;
}

Result<Run> run_of_step(const Run& job, const Json& step, const std::string& name,
                        bool misses_pattern) {
    const bool has_succeeded = step["exit_code"].number() == 0;
    const bool lacks_success = job.document["success_matched"].boolean() == false || misses_pattern;
    Json document =
        Json::object({{"format", 1},
                      {"state", has_succeeded && !lacks_success ? "completed" : "failed"},
                      {"run_seconds", step["seconds"]}});
    if (has_succeeded && lacks_success)
        document.set("problems", Messages{"no line of its output matches --benchmark-success"});
    if (!has_succeeded && (job.state == "running" || job.state == "cancelled"))
        document.set("state", job.state);
    for (const char* member :
         {"job_id", "array_job_id", "array_task_id", "job_name", "cluster", "cpu_model",
          "gpu_model", "superseded", "metric_units", "metric_directions"})
        document.set(member, job.document[member]);
    for (const char* member :
         {"nodes", "tasks", "exit_code", "start_time", "metrics", "metric_spread"})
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
    const auto shows = [](const Json& step) { return step["shows_success"].boolean() == true; };
    const auto follows = [](const Json& step) { return step["success_follows"].boolean() == true; };
    // A pipe or a file delays a step's output. If the success comes only after the last step, the
    // script has printed it for all of them.
    const bool judges_success =
        std::ranges::any_of(steps, shows) || std::any_of(steps.begin(), steps.end() - 1, follows);
    for (const auto& step : steps) {
        const bool misses_pattern =
            judges_success && step["shows_success"].boolean() == false && !follows(step);
        if (auto run = run_of_step(job, step, name, misses_pattern))
            runs.push_back(std::move(*run));
    }
}

// A short id could be any number, as in `app2`, unless it stands apart as in `out.2`.
std::string job_id_pattern(const Run& job) {
    constexpr std::size_t surely_an_id = 5;
    const std::string id = plain_text(job.document["job_id"]);
    return fmt::format("({}){}([^0-9]|$)",
                       id.size() < surely_an_id ? "[^ ][-_/=]|[^0-9 ][.]" : "[^0-9 ]",
                       RE2::QuoteMeta(id));
}

// Two commands on one node count would be two studies, which nothing tells apart.
bool is_one_study(const Steps& steps) {
    const std::size_t counts = distinct(steps, {"nodes"});
    return counts > 1 && counts == distinct(steps, {"nodes", "command"});
}

// The commands of these steps differ only in their numbers.
void add_studies(const Run& job, const std::string& pattern, const Steps& similar,
                 const RE2& job_id, std::vector<Run>& runs) {
    std::map<std::string, Steps> by_command;
    for (const auto& step : similar) {
        std::string command = command_of(step);
        RE2::GlobalReplace(&command, job_id, R"(\1%j\2)");
        by_command[command].push_back(step);
    }
    if (by_command.size() > 1 && is_one_study(similar))
        return add_study(job, pattern, similar, runs);
    Steps rest;
    for (const auto& [command, alike] : by_command) {
        if (is_one_study(alike)) {
            add_study(job, command, alike, runs);
        } else {
            rest.insert(rest.end(), alike.begin(), alike.end());
        }
    }
    std::ranges::stable_sort(rest, {},
                             [](const Json& step) { return step["start_time"].number(); });
    if (is_one_study(rest)) add_study(job, pattern, rest, runs);
}

void add_step_runs(const Run& job, std::vector<Run>& runs) {
    const Steps steps = job.document["user_steps"].items();
    const RE2 job_id(job_id_pattern(job));
    std::map<std::string, Steps> by_pattern;
    for (const auto& step : steps) {
        const std::string command = command_of(step);
        const bool is_excused =
            step["may_fail"].boolean() == true && step["exit_code"].number() != 0;
        if (step["attempt"].number() != steps.back()["attempt"].number() ||
            step["nodes"].number() <= 0 || is_excused || benchmark::is_mpi_daemon(command))
            continue;
        by_pattern[without_numbers(command)].push_back(step);
    }
    for (const auto& [pattern, similar] : by_pattern)
        add_studies(job, pattern, similar, job_id, runs);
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
