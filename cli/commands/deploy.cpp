// SPDX-License-Identifier: GPL-2.0-or-later
#include <thread>

#include "cli/apply/apply.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/install/installer.hpp"
#include "cli/invocation/cluster_file.hpp"
#include "cli/settlement/pass.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/plugin_status.hpp"

namespace slurmgate {
namespace {

/// Fails with the reason why the plugin does not have the installed policy.
Result<> wait_for_plugin(const std::string& digest) {
    constexpr std::chrono::seconds patience(30);
    constexpr std::chrono::milliseconds pause(200);
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (;; std::this_thread::sleep_for(pause)) {
        const auto status = ask_for_status();
        if (!status) return failure("slurmctld cannot be asked: {}", status.error());
        const LoadStatus& load = status->load;
        if (load.digest == digest && load.error.empty()) return {};
        if (std::chrono::steady_clock::now() < deadline) continue;
        if (!load.error.empty()) return failure("slurmctld has not loaded it: {}", load.error);
        return failure(
            "slurmctld still has another {}; run deploy on the controller that is in charge",
            load.policy_path);
    }
}

/// Gives why the policy is not in force, or "".
std::string why_not_live(const std::string& digest, ControllerState controller) {
    if (controller == ControllerState::down) return "slurmctld is not running";
    const auto loaded = wait_for_plugin(digest);
    if (controller == ControllerState::needs_restart ||
        (!loaded && controller == ControllerState::not_included))
        return "slurmctld needs the restart that is named above";
    return loaded ? "" : loaded.error();
}

// Otherwise a new budget or deposit would wait for the timer.
void settle_once(const Policy& policy, Invocation& invocation) {
    const auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf || !needs_settlement(policy, StateDirectory(*conf))) return;
    const auto report = run_pass(policy, *conf, {});
    Diagnostics warnings;
    if (!report || !report->settlement.problem.empty())
        warnings.warning({}, "the budgets are not settled: " +
                                 (report ? report->settlement.problem : report.error()));
    for (const auto& [job, action, reason] : report ? report->actions : std::vector<GuardAction>())
        invocation.print("Job {} is {} {}.\n", job, action, printable(reason));
    invocation.report(warnings);
}

Result<Exit> deploy(Invocation& invocation) {
    invocation.document.set("live", false);
    ApplyRun run(invocation);
    if (const auto locked = run.lock(); !locked) return tl::make_unexpected(locked.error());
    PolicyInstaller installer(invocation);
    if (auto exit = installer.prepare(); exit != Exit::fine) return exit;
    if (auto exit = run.apply(installer.policy()); exit != Exit::fine) return exit;
    const auto installed = installer.install();
    if (!installed) return tl::make_unexpected(installed.error());
    const std::string digest = digest_of_policy(installer.target());
    invocation.document.set("changed", run.has_changed() || *installed).set("digest", digest);
    const std::string obstacle = why_not_live(digest, run.controller());
    invocation.document.set("live", obstacle.empty());
    if (obstacle.empty()) invocation.print("slurmctld has this policy (digest {}).\n", digest);
    if (obstacle.empty()) settle_once(installer.policy(), invocation);
    auto exit = run.finish();
    if (obstacle.empty() || exit != Exit::fine) return exit;
    return invocation.fail(Exit::finding,
                           "the policy is installed, but not in force yet: " + obstacle);
}

}  // namespace

Command deploy_command() {
    auto parameters = ApplyRun::parameters();
    parameters.insert(parameters.begin(),
                      {Parameter::Kind::positional, "FILE", "The new policy", "", true});
    parameters.push_back(cluster_parameter());
    return {.name = "deploy",
            .help = "Check, test, apply and install FILE, and wait until the controller has it",
            .parameters = parameters,
            .run = deploy};
}

}  // namespace slurmgate
