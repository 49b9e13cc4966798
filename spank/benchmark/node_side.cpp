// SPDX-License-Identifier: GPL-2.0-or-later
// The hooks that run inside slurmstepd.
#include <fcntl.h>
#include <link.h>
#include <slurm/slurm.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "common/base/files.hpp"
#include "common/base/process.hpp"
#include "common/benchmark/images.hpp"
#include "common/benchmark/journal.hpp"
#include "common/benchmark/overrides.hpp"
#include "common/benchmark/request.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/benchmark/core_limit.hpp"
#include "spank/benchmark/hooks.hpp"
#include "spank/benchmark/rewrite.hpp"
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

std::uint32_t number_of(const Hook& hook, spank_item_t item) {
    std::uint32_t number = 0;
    spank_get_item(hook.handle, item, &number);
    return number;
}

// Slurm loads its plugins in the order of plugstack.conf.
bool stands_behind_pyxis() {
    enum Found { nothing, pyxis, this_plugin };
    const auto classify = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) -> int {
        const std::string name = staged_name(library->dlpi_name);
        return name.find("pyxis") != name.npos ? pyxis
               : name == "spank_benchmark.so"  ? this_plugin
                                               : nothing;
    };
    return dl_iterate_phdr(classify, nullptr) == pyxis;
}

// If pyxis stands before this plugin, the task is in its container by now.
bool can_supervise(const RunOptions& run_options) {
    if (access(stage_program().c_str(), X_OK) == 0) return true;
    slurm_error(
        "benchmark: slurmgate-stage is not there, so this job has no hooks, staging or report; "
        "for containers, an administrator must put this plugin before pyxis in plugstack.conf");
    if (run_options.strict || run_options.pre_hook || run_options.checks_nodes())
        _exit(EXIT_FAILURE);
    return false;
}

void prepare_batch_script(const Hook& hook, const RunOptions& run_options,
                          JobEnvironment& environment) {
    // Submission has already done this, unless the job was submitted without the plugin.
    forget_run(environment);
    if (run_options.needs_supervisor()) {
        if (!can_supervise(run_options)) return;
        Arguments arguments = hook.plugstack_arguments;
        arguments.insert(arguments.begin(),
                         {std::to_string(number_of(hook, S_JOB_ID)), hook.command().at(0)});
        continue_under_supervisor("sbatch", arguments, environment.entries(), environment,
                                  run_options.retries + 1);
        return;
    }
    const StageEnd end = stripe_images(hook, run_options, environment, environment.entries());
    // The job was cancelled, but Slurm does not signal a process that is still named slurmstepd.
    if (end == StageEnd::terminated) _exit(exit_code_for_signal(SIGTERM));
    if (end == StageEnd::failed) _exit(EXIT_FAILURE);
}

void gather_after_task(const Hook& hook, JobEnvironment& environment) {
    const auto destination = environment.get(run_gather_variable);
    // Without this, the resident still copies the files.
    if (!destination || access(stage_program().c_str(), X_OK) != 0) return;
    const Arguments arguments{environment.get(run_node_directory_variable).value_or(""),
                              *destination,
                              std::to_string(number_of(hook, S_JOB_LOCAL_TASK_COUNT))};
    continue_under_supervisor("task", arguments, environment.entries(), environment);
    environment.unset(run_gather_variable);
}

// Only for a command that names the program. If the script has loaded other modules since stage-in,
// their libraries come first.
void use_staged_libraries(const Hook& hook, const NodeFiles& files, JobEnvironment& environment) {
    const auto path_then = environment.get(run_library_path_variable);
    if (!path_then) return;
    const std::string command = join(hook.command(), " ");
    Names paths = split(environment.get("LD_LIBRARY_PATH").value_or(""), ":");
    const bool is_unchanged = paths == split(*path_then, ":");
    const std::size_t before = paths.size();
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(files.directory, error)) {
        const std::string name = entry.path().filename();
        if (name.ends_with(libraries_suffix) &&
            command.find("/" + name.substr(0, name.size() - libraries_suffix.size())) !=
                command.npos)
            paths.insert(is_unchanged ? paths.begin() : paths.end(), entry.path());
    }
    if (paths.size() > before) environment.set("LD_LIBRARY_PATH", join(paths, ":"));
}

// A task writes only to its own node. The resident there passes on what it finds.
void join_run(const Hook& hook, Count rank, JobEnvironment& environment) {
    const auto record = environment.get(run_record_variable);
    if (record) environment.set(metrics_variable, RecordFiles{*record}.metrics());
    const NodeFiles files{node_directory_of(number_of(hook, S_JOB_ID), environment)};
    if (files.directory.empty()) return;
    environment.set(node_directory_variable, files.directory_for_user());
    const bool is_in_container = starts_container(environment);
    if (!files.exist()) {
        // pyxis would not start without what it was told to mount.
        if (is_in_container) mkdir(files.directory.c_str(), S_IRWXU);
        return;
    }
    const std::uint32_t number = number_of(hook, S_JOB_STEPID);
    const bool is_script = number > SLURM_MAX_NORMAL_STEP_ID;
    const std::string step = is_script ? script_step : std::to_string(number);
    const Descriptor list(open(files.tasks().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    std::ignore = write_all(list.get(),
                            fmt::format("{} {} {} {:.6f}\n", step, rank, getpid(), seconds_now()));
    if (!is_script) {
        use_staged_libraries(hook, files, environment);
        // Under Yama, the watchdog may otherwise not take this task's stack.
        if (const auto resident = read_file(files.resident(), 64).and_then(parse_count))
            prctl(PR_SET_PTRACER, *resident);
    }
    if (record && (!is_script || is_in_container))
        environment.set(metrics_variable, fmt::format("{}/{}.{}", files.metrics(), step, rank));
}

}  // namespace

// Slurm hands pyxis the option in this variable after `init`.
void prepare_container_as_root(const Hook& hook) {
    JobEnvironment environment(hook.handle);
    constexpr const char* option = "_SLURM_SPANK_OPTION_pyxis_container_mounts";
    const auto moved = environment.get(mounts_variable);
    if (moved) environment.set(option, *moved);
    environment.unset(mounts_variable);
    if (!starts_container(environment)) return;
    const std::string directory = node_directory_of(number_of(hook, S_JOB_ID), environment);
    // pyxis refuses to mount what is not there yet.
    if (directory.empty() ||
        (number_of(hook, S_JOB_STEPID) == SLURM_BATCH_SCRIPT && stands_behind_pyxis()))
        return;
    std::string mounts = moved.value_or(other_option(environment, "pyxis_container_mounts"));
    if (mounts.empty()) mounts = environment.get("PYXIS_CONTAINER_MOUNTS").value_or("");
    environment.set(
        option, fmt::format("{}{}{}:{}", mounts, mounts.empty() ? "" : ",", directory, directory));
}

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

    if (!Request::from(environment).empty() && !environment.get(metrics_variable))
        environment.set(metrics_variable, "/dev/null");
    if (number_of(hook, S_JOB_STEPID) == SLURM_BATCH_SCRIPT) {
        prepare_batch_script(hook, run_options, environment);
    } else {
        derive_run(environment, run_options);
        gather_after_task(hook, environment);
    }
    forget_command_options(environment);
    join_run(hook, rank, environment);
}

}  // namespace slurmgate::benchmark
