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

/// Shows only the two options that set the MPI_Init timeout, so that root parses no other user
/// input.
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

RunOptions run_options_of(const Hook& hook, const Environment& environment, Messages& problems) {
    Messages reported_at_submission;
    return Request::from(environment)
        .parse(read_plugin_config(hook.plugstack_arguments, reported_at_submission), problems);
}

bool is_batch_script(spank_t handle) {
    std::uint32_t step = 0;
    return spank_get_item(handle, S_JOB_STEPID, &step) == ESPANK_SUCCESS &&
           step == SLURM_BATCH_SCRIPT;
}

void prepare_batch_script(const Hook& hook, const RunOptions& run_options,
                          JobEnvironment& environment) {
    // Submission has already done this, unless the job was submitted without the plugin.
    forget_run(environment);
    if (run_options.needs_supervisor()) {
        std::uint32_t job = 0;
        spank_get_item(hook.handle, S_JOB_ID, &job);
        Arguments arguments = hook.plugstack_arguments;
        arguments.insert(arguments.begin(), std::to_string(job));
        continue_under_supervisor("sbatch", arguments, environment.entries(), environment);
        return;
    }
    const StageEnd end = stripe_images(hook, run_options, environment, environment.entries());
    // The job was cancelled, but Slurm does not signal a process that is still named slurmstepd.
    if (end == StageEnd::terminated) _exit(exit_code_for_signal(SIGTERM));
    if (end == StageEnd::failed) _exit(EXIT_FAILURE);
}

void clear_node_directory_after_task(const Hook& hook, const RunOptions& run_options,
                                     JobEnvironment& environment) {
    const auto destination = environment.get(run_gather_variable);
    if (!destination) return;
    std::uint32_t tasks = 1;
    spank_get_item(hook.handle, S_JOB_LOCAL_TASK_COUNT, &tasks);
    const Arguments arguments{environment.get(run_node_directory_variable).value_or(""),
                              *destination, std::to_string(run_options.stage_timeout.count()),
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
        run_options_of(hook, TimeoutVariables(environment), reported_by_the_task).mpi_init_timeout;
    if (timeout) set_mpi_init_timeout(*timeout, {}, environment);
}

void prepare_task(const Hook& hook) {
    JobEnvironment environment(hook.handle);
    Messages problems;
    const RunOptions run_options = run_options_of(hook, environment, problems);
    // Unlike S_TASK_GLOBAL_ID, this counts across the components of a heterogeneous step.
    const Count rank = parse_count(environment.get("SLURM_PROCID").value_or("")).value_or(0);
    if (rank == 0) {
        // --export=NAME=VALUE and the REST interface get past the checks at submission.
        for (const auto& problem : problems)
            slurm_error("benchmark: ignoring %s", printable(problem).c_str());
    }

    if (run_options.core_dumps) {
        // Slurm sets the limit again after this hook. "U" makes it use this value, whatever
        // PropagateResourceLimits says.
        const rlim_t limit = impose_core_limit(*run_options.core_dumps, rank, environment);
        environment.set("SLURM_RLIMIT_CORE", fmt::format("U{}", limit));
    }

    if (is_batch_script(hook.handle)) {
        prepare_batch_script(hook, run_options, environment);
    } else {
        derive_run(environment, run_options);
        clear_node_directory_after_task(hook, run_options, environment);
    }
    forget_command_options(environment);
    set_user_variables(environment, environment.get("SLURMD_NODENAME").value_or(""));
}

}  // namespace slurmgate::benchmark
