// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/runtime/step.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "common/base/shell.hpp"
#include "common/benchmark/request.hpp"
#include "spank/runtime/signals.hpp"

namespace slurmgate::benchmark {

void say(const std::string& line) {
    std::fprintf(stderr, "benchmark: %s\n", printable(line).c_str());
}

StageConfig StageConfig::read(const Arguments& plugstack_arguments) {
    Messages reported;
    const PluginConfig plugin_config =
        config_for_job(read_plugin_config(plugstack_arguments, reported), ProcessEnvironment());
    return {plugin_config, Request::from(ProcessEnvironment()).parse(plugin_config, reported)};
}

void StageConfig::tell(int level, const std::string& line) const {
    if (run_options.verbosity >= level) say(line);
}

Json StepResult::to_json(const std::string& name) const {
    constexpr std::array outcomes{"ok", "skipped", "failed", "timeout"};
    return Json::object({{"name", name},
                         {"seconds", std::round(seconds * 1000) / 1000},
                         {"outcome", outcomes.at(static_cast<std::size_t>(outcome))},
                         {"message", message}});
}

void StepResult::add(const StepResult& part) {
    if (!part.has_failed()) return;
    if (!has_failed()) {
        *this = part;
    } else if (message.find(part.message) == std::string::npos) {
        message += "; " + part.message;
    }
}

std::vector<char*> environment_without_job() {
    std::vector<char*> kept;
    for (char** next = environ; *next != nullptr; ++next) {
        const std::string_view entry = *next;
        const bool is_jobs =
            std::ranges::any_of(Names{"SLURM_", "_SLURM_", "SRUN_", "SBATCH_", "SBCAST_", "SQUEUE_",
                                      "SCANCEL_", "UENV_", "PYXIS_", "PMI", "TAR_OPTIONS="},
                                [&](const auto& prefix) { return entry.starts_with(prefix); });
        if (!is_jobs || entry.starts_with("SLURM_CONF")) kept.push_back(*next);
    }
    kept.push_back(nullptr);
    return kept;
}

std::optional<std::string> run_slurm_command(Arguments command, std::chrono::milliseconds timeout) {
    const auto environment = environment_without_job();
    const auto end = run_process(
        {.arguments = std::move(command), .timeout = timeout, .environment = environment.data()});
    return end && end->succeeded() ? std::optional(end->output) : std::nullopt;
}

StepResult run_tool(Arguments command, std::chrono::milliseconds timeout,
                    const StageConfig& config) {
    const auto environment = environment_without_job();
    return run_command(
        {.arguments = std::move(command), .timeout = timeout, .environment = environment.data()},
        config);
}

StepResult run_command(ProgramCall call, const StageConfig& config, OnStop on_stop) {
    constexpr std::size_t longest_quoted = 2000;
    config.tell(StageConfig::commands, "running " + shell_line(call.arguments));
    if (on_stop == OnStop::abandon) {
        call.keep_waiting = [] { return !is_stopping(); };
    } else {
        call.arguments.insert(call.arguments.begin(),
                              {"/bin/sh", "-c", R"(trap '' TERM; exec "$@")", "sh"});
    }
    const auto end = run_process(call);
    if (!end) return StepResult::failed(end.error());
    if (end->succeeded()) return {};
    using Cause = Completion::Cause;
    if (end->cause == Cause::timed_out) {
        return {StepResult::Outcome::timeout,
                fmt::format("not done after {} s; --benchmark-stage-timeout allows more",
                            config.run_options.stage_timeout.count())};
    }
    if (end->cause == Cause::abandoned) return StepResult::failed("interrupted");
    if (!trim(end->errors).empty()) {
        return StepResult::failed(join(split(end->errors.substr(0, longest_quoted), "\n"), "; "));
    }
    return StepResult::failed(fmt::format(
        "{} {}", end->cause == Cause::exited ? "exit code" : "ended by signal", end->code));
}

}  // namespace slurmgate::benchmark
