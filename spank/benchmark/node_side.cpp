// SPDX-License-Identifier: GPL-2.0-or-later
// The hooks that run inside slurmstepd.
#include <slurm/slurm.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "common/base/process.hpp"
#include "common/benchmark/overrides.hpp"
#include "common/benchmark/request.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/benchmark/core_limit.hpp"
#include "spank/benchmark/hooks.hpp"
#include "spank/benchmark/stage_call.hpp"
#include "spank/benchmark/supervision.hpp"

namespace slurmgate::benchmark {
namespace {

class JobEnvironment final : public Environment {
  public:
    explicit JobEnvironment(spank_t handle) : handle_(handle) {}

    /// Valid until the next change.
    char** entries() const {
        char** entries = nullptr;
        spank_get_item(handle_, S_JOB_ENV, &entries);
        return entries;
    }

    // spank_getenv would need to be told the value's length.
    std::optional<std::string> get(const std::string& name) const override {
        for (char** next = entries(); next != nullptr && *next != nullptr; ++next) {
            const std::string_view entry = *next;
            if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
                return std::string(entry.substr(name.size() + 1));
            }
        }
        return std::nullopt;
    }
    void set(const std::string& name, const std::string& value) override {
        spank_setenv(handle_, name.c_str(), value.c_str(), 1);
    }
    void unset(const std::string& name) override { spank_unsetenv(handle_, name.c_str()); }

  private:
    spank_t handle_;
};

/// Keeps from root every text of the user's but those of the two options that give a timeout.
class TimeoutVariables final : public Environment {
  public:
    explicit TimeoutVariables(const Environment& job) : job_(job) {}

    std::optional<std::string> get(const std::string& name) const override {
        const bool is_needed = name == "SLURM_BENCHMARK" ||
                               name == main_option().inherited_variable() ||
                               lower(name).ends_with("_benchmark_mpi_init_timeout");
        return is_needed ? job_.get(name) : std::nullopt;
    }
    void set(const std::string& /*name*/, const std::string& /*value*/) override {}
    void unset(const std::string& /*name*/) override {}

  private:
    const Environment& job_;
};

RunOptions settings_of(const Hook& hook, const Environment& environment, Messages& problems) {
    Messages reported_at_submission;
    return Request::from(environment)
        .settings(read_plugin_config(hook.site_arguments, reported_at_submission), problems);
}

bool is_batch_script(spank_t handle) {
    std::uint32_t step = 0;
    return spank_get_item(handle, S_JOB_STEPID, &step) == ESPANK_SUCCESS &&
           step == SLURM_BATCH_SCRIPT;
}

void prepare_batch_script(const Hook& hook, const RunOptions& settings,
                          JobEnvironment& environment) {
    // Submission has done this, unless the job came another way.
    forget_run(environment);
    if (settings.needs_supervisor()) {
        std::uint32_t job = 0;
        spank_get_item(hook.handle, S_JOB_ID, &job);
        Arguments arguments = hook.site_arguments;
        arguments.insert(arguments.begin(), std::to_string(job));
        continue_under_supervisor("sbatch", arguments, environment.entries(), environment);
        return;
    }
    const StageEnd end = stripe_images(hook, settings, environment, environment.entries());
    // The job was cancelled, but the signal passes over a process still named slurmstepd.
    if (end == StageEnd::terminated) _exit(exit_code_for_signal(SIGTERM));
    if (end == StageEnd::failed) _exit(EXIT_FAILURE);
}

void attend_node_directory(const Hook& hook, const RunOptions& settings,
                           JobEnvironment& environment) {
    const auto destination = environment.get(run_gather_variable);
    if (!destination) return;
    std::uint32_t tasks = 1;
    spank_get_item(hook.handle, S_JOB_LOCAL_TASK_COUNT, &tasks);
    const Arguments arguments{environment.get(run_node_directory_variable).value_or(""),
                              *destination, std::to_string(settings.stage_timeout.count()),
                              std::to_string(tasks)};
    continue_under_supervisor("task", arguments, environment.entries(), environment);
    environment.unset(run_gather_variable);
}

}  // namespace

// PMIx reads its timeout before any hook runs as the user.
void prepare_step_as_root(const Hook& hook) {
    JobEnvironment environment(hook.handle);
    Messages reported_by_the_task;
    const auto timeout =
        settings_of(hook, TimeoutVariables(environment), reported_by_the_task).mpi_init_timeout;
    if (timeout) set_mpi_init_timeout(*timeout, {}, environment);
}

void prepare_task(const Hook& hook) {
    JobEnvironment environment(hook.handle);
    Messages problems;
    const RunOptions settings = settings_of(hook, environment, problems);
    // Unlike S_TASK_GLOBAL_ID, this counts across the components of a heterogeneous step.
    const Count rank = parse_count(environment.get("SLURM_PROCID").value_or("")).value_or(0);
    if (rank == 0) {
        // --export=NAME=VALUE and the REST interface get past the checks at submission.
        for (const auto& problem : problems)
            slurm_error("benchmark: ignoring %s", printable(problem).c_str());
    }

    if (settings.core_dumps) {
        // Slurm sets the limit again after this hook. "U" makes it use this value, whatever
        // PropagateResourceLimits says.
        const rlim_t limit = impose_core_limit(*settings.core_dumps, rank, environment);
        environment.set("SLURM_RLIMIT_CORE", fmt::format("U{}", limit));
    }

    if (is_batch_script(hook.handle)) {
        prepare_batch_script(hook, settings, environment);
    } else {
        derive_run(environment, settings);
        attend_node_directory(hook, settings, environment);
    }
    forget_command_options(environment);
    show_run(environment, environment.get("SLURMD_NODENAME").value_or(""));
}

}  // namespace slurmgate::benchmark
