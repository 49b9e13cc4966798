// SPDX-License-Identifier: GPL-2.0-or-later
// The hooks that run inside sbatch, salloc and srun.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "bridge/api/memory.hpp"
#include "common/base/files.hpp"
#include "common/benchmark/images.hpp"
#include "common/benchmark/overrides.hpp"
#include "common/benchmark/request.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/benchmark/command_line.hpp"
#include "spank/benchmark/core_limit.hpp"
#include "spank/benchmark/hooks.hpp"
#include "spank/benchmark/image_copies.hpp"
#include "spank/benchmark/rewrite.hpp"
#include "spank/benchmark/stage_call.hpp"
#include "spank/benchmark/step_record.hpp"
#include "spank/benchmark/supervision.hpp"

namespace slurmgate::benchmark {
namespace {

struct Submission {
    Request from_environment;
    Request flags;
    Arguments plugstack_arguments;
    bool inside_job = false;
};

Submission& submission() {
    static Submission state;
    return state;
}

std::string working_directory() {
    const bridge::Owned<char> path(getcwd(nullptr, 0), [](char* text) { std::free(text); });
    return path ? path.get() : ".";
}

void report(const Messages& problems) {
    for (const auto& problem : problems) slurm_error("benchmark: %s", problem.c_str());
}

// The controller is asked, since a configless site has no mpi.conf to read.
std::chrono::seconds site_pmix_timeout() {
    slurm_conf_t* configuration = nullptr;
    if (slurm_load_ctl_conf(0, &configuration) != SLURM_SUCCESS) return {};
    const bridge::Owned<slurm_conf_t> owner(configuration, slurm_free_ctl_conf);
    // Slurm's `config_key_pair_t`, which it does not publish.
    struct Setting {
        const char* name;
        const char* value;
    };
    const auto* timeout = bridge::find_record<Setting>(
        static_cast<bridge::SlurmList>(configuration->mpi_conf),
        [](const Setting& setting) { return bridge::view_of(setting.name) == "PMIxTimeout"; });
    return std::chrono::seconds(
        timeout != nullptr ? parse_count(bridge::view_of(timeout->value)).value_or(0) : 0);
}

// The job_submit plugin sees no environment for srun and salloc, but it does see job control
// variables.
void tell_controller(spank_t handle, const Request& request) {
    for (const auto& option : options()) {
        if (const auto* text = request.text_of(option)) {
            spank_job_control_setenv(handle, option.spank_name().c_str(), text->c_str(), 1);
        }
    }
}

// salloc runs its command on this machine, where no node's hook can act for it.
void apply_to_this_process(const RunOptions& run_options, Environment& environment) {
    if (const auto timeout = run_options.mpi_init_timeout) {
        // Only srun starts PMIx, and it recomputes the value, so the others need not ask for
        // PMIxTimeout.
        const bool site_matters = timeout->is_default && spank_context() == S_CTX_LOCAL;
        set_mpi_init_timeout(*timeout, site_matters ? site_pmix_timeout() : std::chrono::seconds(),
                             environment);
    }
    if (run_options.core_dumps) impose_core_limit(*run_options.core_dumps, 0, environment);
    if (!environment.get(metrics_variable)) environment.set(metrics_variable, "/dev/null");
}

// With --uid, as from a portal, the options are a user's and this process is root's.
bool is_root_acting_for_a_user() { return geteuid() == 0 && has_slurm_flag("--uid", "--ui", 0); }

bool is_command(std::string_view name) { return program_invocation_short_name == name; }

// What only some of the commands can do.
void check_command(const RunOptions& run_options, Messages& problems) {
    if (is_command("sbatch")) return;
    if (run_options.reads_output() && !run_options.output)
        problems.emplace_back(
            "only sbatch writes the job's output to a file; name the file for the patterns with "
            "--benchmark-output");
    if (run_options.spares.count > 0 || run_options.retries > 0)
        problems.emplace_back("--benchmark-spares and --benchmark-retries work only with sbatch");
    if (run_options.local_images && !is_command("salloc"))
        problems.emplace_back("--benchmark-local-images works only with sbatch and salloc");
}

// If the controller does not answer, the submission will fail anyway.
bool controller_adds_spares() {
    slurm_conf_t* configuration = nullptr;
    if (slurm_load_ctl_conf(0, &configuration) != SLURM_SUCCESS) return true;
    const bridge::Owned<slurm_conf_t> owner(configuration, slurm_free_ctl_conf);
    return contains(split(bridge::view_of(configuration->job_submit_plugins), ",/"), "slurmgate");
}

void seed_run(Environment& environment) {
    std::string temporary_directory = "/tmp";
    slurm_conf_t* configuration = nullptr;
    if (slurm_load_ctl_conf(0, &configuration) == SLURM_SUCCESS) {
        if (configuration->tmp_fs != nullptr) temporary_directory = configuration->tmp_fs;
        slurm_free_ctl_conf(configuration);
    }
    environment.set(run_seed_variable, random_token() + ":" + temporary_directory);
}

bool srun_made_the_allocation(std::size_t command_words) {
    return !submission().inside_job && !has_slurm_flag("--jobid", "--jobi", command_words);
}

}  // namespace

void begin_submission(const Hook& hook) {
    submission().plugstack_arguments = hook.plugstack_arguments;
    ProcessEnvironment environment;
    submission().from_environment = Request::from(environment);
    if (spank_context() == S_CTX_LOCAL) rewrite_srun(submission().from_environment);
    submission().inside_job = environment.get("SLURM_JOB_ID") || environment.get("SLURM_JOBID");
    if (spank_context() == S_CTX_ALLOCATOR || !submission().inside_job) forget_run(environment);
    environment.unset(run_seed_variable);
    environment.unset(run_spares_variable);
    record_exit_of_srun();
    // Slurm would replay these as flags, and then they could not be told from this command's own.
    for (const auto& option : options()) {
        environment.unset(option.inherited_variable());
        environment.unset(option.spank_name());
    }
}

bool accept_flag(const Option& option, const char* text) {
    Request alone;
    alone.add_flag(option, text);
    const std::string& value = *alone.text_of(option);
    RunOptions unused;
    Messages reported_later;
    const PluginConfig config =
        read_plugin_config(submission().plugstack_arguments, reported_later);
    if (const auto applied = option.apply(value, config, unused); !applied) {
        report({describe_bad_value(fmt::format("--{}", option.name), value, applied.error())});
        return false;
    }
    submission().flags.add_flag(option, text);
    return true;
}

void finish_submission(const Hook& hook) {
    ProcessEnvironment environment;
    restore_mpi_init_timeout(environment);
    restore_core_limit(environment);
    Request request = submission().from_environment;
    request.override_with(submission().flags);
    if (request.empty()) return;

    request.make_paths_absolute(working_directory(), environment.get("HOME").value_or(""));
    Messages config_problems;
    Messages problems;
    const RunOptions run_options =
        request.parse(read_plugin_config(hook.plugstack_arguments, config_problems), problems);
    const bool is_proxy = is_root_acting_for_a_user();
    // sbatch leaves all work to the nodes, which do it as the job's owner.
    if (is_proxy && (run_options.dry_run || !is_command("sbatch"))) {
        problems.emplace_back(
            "with --uid these options would act as root; run the command as that user");
    }
    const bool makes_job = spank_context() == S_CTX_ALLOCATOR || srun_made_the_allocation(0);
    if (makes_job) check_command(run_options, problems);
    note_step_options(run_options);
    report(config_problems);
    report(problems);
    // Slurm ignores an `optional` plugin's failure. Nothing has been submitted yet.
    if (!problems.empty()) std::exit(EXIT_FAILURE);

    request.store(environment);
    if (run_options.reads_output() && !is_proxy && !check_patterns(hook, run_options))
        std::exit(EXIT_FAILURE);
    if (run_options.dry_run) std::exit(print_plan(hook, run_options) ? EXIT_SUCCESS : EXIT_FAILURE);
    if (makes_job && run_options.spares.count > 0 && !controller_adds_spares()) {
        report(
            {"--benchmark-spares needs slurmgate's job_submit plugin, which this cluster does not "
             "run"});
        std::exit(EXIT_FAILURE);
    }
    if (spank_context() == S_CTX_ALLOCATOR && !is_proxy)
        warn_of_narrow_images(hook, run_options, environment);
    tell_controller(hook.handle, request);
    apply_to_this_process(run_options, environment);
    if (makes_job && run_options.needs_residents() &&
        (spank_context() == S_CTX_LOCAL || starts_container(environment)))
        seed_run(environment);
    // sbatch has this context too, but runs no command.
    if (spank_context() == S_CTX_ALLOCATOR && run_options.needs_supervisor()) {
        if (is_command("salloc") && has_slurm_flag("--no-shell", "--no-sh", 0)) {
            report({"hooks, staging and the report need a command, which --no-shell leaves out"});
            std::exit(EXIT_FAILURE);
        }
        supervise_command_of_salloc(hook.plugstack_arguments);
    }
}

void prepare_launch(const Hook& hook) {
    ProcessEnvironment environment;
    use_uenv_copies(environment);
    Request request = Request::from(environment);
    if (request.empty()) return record_launch(hook);
    const bool owns_job = srun_made_the_allocation(hook.command().size());
    if (const Names dropped = owns_job ? Names() : request.drop(Option::Scope::command);
        !dropped.empty()) {
        slurm_info(
            "benchmark: ignoring %s in a step; give it to the command that makes the allocation",
            join(dropped).c_str());
        forget_command_options(environment);
    }
    Messages already_reported;
    const PluginConfig config = read_plugin_config(hook.plugstack_arguments, already_reported);
    const RunOptions run_options = request.parse(config, already_reported);
    // S_JOB_ID may be that of any component of a heterogeneous job.
    const auto job = static_cast<std::uint32_t>(
        parse_count(environment.get("SLURM_JOB_ID").value_or("")).value_or(0));
    // srun deals with an interrupt during striping itself.
    const bool may_start =
        run_options.needs_supervisor()
            ? supervise_this_srun(job, hook.plugstack_arguments)
            : stripe_images(hook, run_options, environment, environ) != StageEnd::failed;
    if (may_start) return record_launch(hook);
    // Slurm ignores an `optional` plugin's failure, and would record a vanished srun as cancelled.
    if (owns_job) slurm_complete_job(job, W_EXITCODE(EXIT_FAILURE, 0));
    std::exit(EXIT_FAILURE);
}

}  // namespace slurmgate::benchmark
