// SPDX-License-Identifier: GPL-2.0-or-later
// What all staging steps share: their configuration, their result and their messages.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/process.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// On standard error, since standard output belongs to the job.
void say(const std::string& line);

struct StageConfig {
    /// Levels of --benchmark-verbose.
    enum Level { steps = 1, decisions, commands };

    PluginConfig plugin_config;
    RunOptions run_options;

    /// Reads the options from this process's environment. The plugin has already reported bad ones.
    static StageConfig read(const Arguments& plugstack_arguments);
    void tell(int level, const std::string& line) const;
};

struct StepResult {
    enum class Outcome { ok, skipped, failed, timeout };

    Outcome outcome = Outcome::ok;
    std::string message;
    double seconds = 0;

    bool has_failed() const { return outcome == Outcome::failed || outcome == Outcome::timeout; }
    /// As the report lists it.
    Json to_json(const std::string& name) const;
    /// Keeps the first failure's outcome, and every failure's message.
    void add(const StepResult& part);
    static StepResult failed(std::string message) { return {Outcome::failed, std::move(message)}; }
};

class Stopwatch {
  public:
    double seconds() const {
        return std::chrono::duration<double>(end_.value_or(Clock::now()) - start_).count();
    }
    void stop() { end_ = Clock::now(); }
    std::chrono::milliseconds left_of(std::chrono::seconds allowed) const {
        return std::chrono::duration_cast<std::chrono::milliseconds>(start_ + allowed -
                                                                     Clock::now());
    }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
    std::optional<Clock::time_point> end_;
};

/// This process's variables without those that describe the job, which srun would take for options.
std::vector<char*> environment_without_job();

/// Runs a short command in that environment, whatever signal comes. Its output, unless it failed.
std::optional<std::string> run_slurm_command(Arguments command, std::chrono::milliseconds timeout);

/// What a stop signal does to a command. Once Slurm has ended the job it may repeat SIGTERM, but
/// the remaining steps must continue until the SIGKILL.
enum class OnStop { abandon, carry_on };

/// The message says how the command ended, and what it wrote if that was captured.
StepResult run_command(ProgramCall call, const StageConfig& config,
                       OnStop on_stop = OnStop::abandon);
/// The same, in the environment without the job.
StepResult run_tool(Arguments command, std::chrono::milliseconds timeout,
                    const StageConfig& config);

}  // namespace slurmgate::benchmark
