// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/apply/apply.hpp"
#include "cli/commands/commands.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {
namespace {

Result<Exit> apply_policy(Invocation& invocation) {
    ApplyRun run(invocation);
    if (const auto locked = run.lock(); !locked) return tl::make_unexpected(locked.error());
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    if (const auto trusted = check_trusted_if_installed(invocation.policy_path, (*policy)->files);
        !trusted)
        return invocation.fail(Exit::finding, trusted.error());
    if (auto exit = run.apply(**policy); exit != Exit::fine) return exit;
    if (const auto installed = DiskSources().read(installed_policy_path());
        run.has_changed() && installed && installed != DiskSources().read(invocation.policy_path)) {
        invocation.print(
            "The installed policy differs, and its next apply would undo this. Now run: slurmgate "
            "install {}\n",
            invocation.policy_path);
    }
    return run.finish();
}

}  // namespace

Command apply_command() {
    return {.name = "apply",
            .help = "Bring Slurm's QOS, accounts, users and partitions in line with the policy",
            .parameters = ApplyRun::parameters(),
            .run = apply_policy};
}

}  // namespace slurmgate
