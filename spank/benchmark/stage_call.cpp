// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/stage_call.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "common/base/process.hpp"
#include "common/benchmark/images.hpp"

namespace slurmgate::benchmark {
namespace {

// slurmgate-stage enforces the timeout itself. This extra time ends it if it hangs on a dead file
// system.
constexpr std::chrono::seconds slack_per_image{20};

// Includes the restart count, so that a requeued job, which keeps its id, retries a failed
// restripe.
std::string run_name(spank_t handle, const Environment& environment) {
    std::uint32_t job = 0;
    spank_get_item(handle, S_JOB_ID, &job);
    return fmt::format("{}.{}", job, environment.get("SLURM_RESTART_COUNT").value_or("0"));
}

// The program shares this process's output and process group.
Result<Completion> run_stage(const Hook& hook, Arguments arguments,
                             std::chrono::milliseconds timeout, char* const* entries = nullptr) {
    arguments.insert(arguments.begin(), stage_program());
    arguments.insert(arguments.end(), hook.plugstack_arguments.begin(),
                     hook.plugstack_arguments.end());
    return run_process({.arguments = std::move(arguments),
                        .timeout = timeout,
                        .environment = entries,
                        .capture_output = false,
                        .own_process_group = false});
}

}  // namespace

// Sites link the plugin into Slurm's own directory, so the link is followed first.
std::string stage_program() {
    Dl_info plugin{};
    std::array<char, PATH_MAX> resolved{};
    if (dladdr(&slack_per_image, &plugin) == 0 ||
        realpath(plugin.dli_fname, resolved.data()) == nullptr) {
        return "slurmgate-stage";
    }
    const std::string_view path = resolved.data();
    return fmt::format("{}/{}", path.substr(0, path.rfind('/')), SLURMGATE_STAGE_FROM_PLUGIN);
}

bool print_plan(const Hook& hook, const RunOptions& run_options) {
    const auto end = run_stage(hook, {"plan"}, run_options.stage_timeout + slack_per_image);
    if (!end) slurm_error("benchmark: %s", printable(end.error()).c_str());
    return end && end->succeeded();
}

bool check_patterns(const Hook& hook, const RunOptions& run_options) {
    const auto end = run_stage(hook, {"check-patterns"}, run_options.stage_timeout);
    if (!end) slurm_error("benchmark: %s", printable(end.error()).c_str());
    return end && end->succeeded();
}

void warn_of_narrow_images(const Hook& hook, const RunOptions& run_options,
                           const Environment& environment) {
    if (images_to_stripe(run_options, environment, Moment::submission).empty()) return;
    if (const auto end = run_stage(hook, {"advise"}, slack_per_image); !end)
        slurm_error("benchmark: %s", printable(end.error()).c_str());
}

StageEnd stripe_images(const Hook& hook, const RunOptions& run_options,
                       const Environment& environment, char* const* entries) {
    const auto images =
        static_cast<int>(images_to_stripe(run_options, environment, Moment::launch).size());
    if (images == 0) return StageEnd::carry_on;

    const auto end = run_stage(hook, {"stripe", run_name(hook.handle, environment)},
                               images * (run_options.stage_timeout + slack_per_image), entries);
    if (!end) {
        slurm_error("benchmark: images not striped: %s", printable(end.error()).c_str());
    } else if (end->cause == Completion::Cause::signalled) {
        // Slurm follows a cancel's SIGTERM with SIGKILL.
        if (end->code == SIGTERM || end->code == SIGKILL) return StageEnd::terminated;
        slurm_error("benchmark: striping was ended by signal %d", end->code);
    } else if (end->cause == Completion::Cause::timed_out) {
        slurm_error("benchmark: gave up on striping: the file system does not answer");
    }
    return run_options.strict && !(end && end->succeeded()) ? StageEnd::failed : StageEnd::carry_on;
}

}  // namespace slurmgate::benchmark
