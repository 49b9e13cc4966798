// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "cli/commands/commands.hpp"
#include "cli/output/progress.hpp"
#include "cli/plan/plan.hpp"
#include "cli/slurm/controller.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

constexpr mode_t readable_by_all = 0644;

/// Serializes runs of `apply`. A user who cannot create the lock goes without, since they cannot
/// write slurmgate.conf either.
Result<Descriptor> take_lock(Progress& progress) {
    const auto path = beside_slurm_conf(".slurmgate.lock");
    Descriptor lock(
        open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
    if (!lock && (errno == EACCES || errno == EROFS || errno == ENOENT)) return lock;
    progress.announce("waiting for another apply to end");
    if (!lock || flock(lock.get(), LOCK_EX) != 0)
        return failure("cannot lock {}: {}", path, error_text(errno));
    return lock;
}

Result<bool> ask(const Invocation& invocation) {
    if (invocation.json || isatty(STDIN_FILENO) == 0) {
        return failure("nothing was changed, since nobody can be asked here; pass --yes to apply");
    }
    std::fputs("Apply these changes? [y/N] ", stderr);
    std::string answer;
    for (int c = std::getchar(); c != EOF && c != '\n'; c = std::getchar()) {
        answer += static_cast<char>(c);
    }
    return contains(Names{"y", "yes"}, lower(trim(answer)));
}

Result<> carry_out(Plan& plan, Invocation& invocation, Progress& progress) {
    // Checked first, so that the database is not changed if the file cannot be written.
    const auto directory = std::filesystem::absolute(plan.generated_path).parent_path();
    if (plan.changes_file() && access(directory.c_str(), W_OK) != 0) {
        return failure("cannot write {}: {}", plan.generated_path, error_text(errno));
    }
    if (plan.changes_database()) {
        auto done =
            plan.database->carry_out([&](std::string step) { progress.announce(std::move(step)); });
        progress.announce("");
        if (!done) return done;
        invocation.print("The database is updated and verified.\n");
    }
    if (!plan.changes_file()) return {};
    return replace_file(plan.generated_path, plan.generated.text, readable_by_all).map([&] {
        invocation.print("Wrote {}.\n", plan.generated_path);
    });
}

// Puts the old file back, since one that slurmctld refuses has stopped it, or would at its next
// start.
Result<Exit> restore_old_conf(const Plan& plan, const std::string& reason) {
    Result<> restored;
    if (plan.changes_file())
        restored = replace_file(plan.generated_path, plan.old_text, readable_by_all);
    const std::string file_state =
        !plan.changes_file() ? ""
        : restored ? fmt::format("; the previous {} is back in place", generated_conf_name)
                   : "; the previous file could not be put back: " + restored.error();
    return failure("slurmctld did not take its new configuration: {}{}; see its log{}", reason,
                   file_state,
                   controller_is_up(plan.conf) ? "" : ", and start it again, since it has stopped");
}

Result<Exit> tell_controller(const Plan& plan, bool is_stale, Invocation& invocation) {
    const auto conclude = [&](const char* state, const std::string& message) {
        invocation.document.set("controller", state);
        if (!message.empty()) invocation.print("{}\n", message);
        return Exit::fine;
    };
    if (!plan.is_included()) {
        return conclude("not_included",
                        fmt::format("Add this line at the end of {}, then restart slurmctld:\n"
                                    "  Include {}",
                                    slurm_conf_path(), generated_conf_name));
    }
    if (!controller_is_up(plan.conf)) {
        return conclude("down", "slurmctld is not running; it reads all this when it starts.");
    }
    return activate(plan.generated, is_stale)
        .and_then([&](const Activation& activation) -> Result<Exit> {
            using Outcome = Activation::Outcome;
            if (activation.outcome == Outcome::refused)
                return restore_old_conf(plan, activation.reason);
            if (activation.outcome == Outcome::up_to_date) return conclude("up_to_date", "");
            if (activation.outcome == Outcome::reconfigured) {
                return conclude("reconfigured", "slurmctld is reconfigured.");
            }
            return conclude(
                "needs_restart",
                fmt::format("Restart slurmctld to put {} into effect: this Slurm reads {} "
                            "only at start.",
                            generated_conf_name, join(activation.waiting)));
        });
}

Result<Exit> apply_policy(Invocation& invocation) {
    invocation.document.set("applied", false);
    Progress progress;
    // First, so that a run that had to wait does not apply a policy that has since been replaced.
    const auto lock = take_lock(progress);
    if (!lock) return tl::make_unexpected(lock.error());
    progress.announce("comparing the policy with the cluster");
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    if (const auto trusted = check_trusted_if_installed(invocation.policy_path, (*policy)->files);
        !trusted)
        return invocation.fail(Exit::finding, trusted.error());
    Diagnostics diagnostics;
    auto plan = make_plan(**policy, invocation.has("--prune"), diagnostics);
    progress.announce("");
    invocation.report(diagnostics);
    if (!plan) return tl::make_unexpected(plan.error());
    if (diagnostics.has_errors()) return invocation.fail(Exit::finding, "nothing was changed");

    show_plan(*plan, invocation);
    const bool needs_reconfigure = plan->needs_reconfigure();
    if (plan->is_empty()) {
        invocation.print("Nothing to change.\n");
        return tell_controller(*plan, needs_reconfigure, invocation);
    }
    Result<> done;
    if (!invocation.has("--yes")) {
        const auto agreed = ask(invocation);
        if (!agreed) return tl::make_unexpected(agreed.error());
        if (!*agreed) return invocation.fail(Exit::finding, "nothing was changed");
        // Both the queue and the database may have changed while we waited.
        Diagnostics meanwhile;
        done = confirm_plan(*plan, meanwhile);
        invocation.report(meanwhile);
        if (meanwhile.has_errors()) return invocation.fail(Exit::finding, "nothing was changed");
    }
    if (done) done = carry_out(*plan, invocation, progress);
    if (!done) return tl::make_unexpected(done.error());
    invocation.document.set("applied", true);
    if (const auto installed = DiskSources().read(installed_policy_path());
        installed && installed != DiskSources().read(invocation.policy_path)) {
        invocation.print(
            "The installed policy differs, and its next apply would undo this. Now run: slurmgate "
            "install {}\n",
            invocation.policy_path);
    }
    auto told = tell_controller(*plan, needs_reconfigure, invocation);
    if (!told || plan->reservations.empty()) return told;
    // Reservations come last, since they name the accounts and partitions.
    return change_reservations(plan->reservations).map([&] {
        invocation.print("The reservations are updated.\n");
        return Exit::fine;
    });
}

}  // namespace

Command apply_command() {
    return {
        .name = "apply",
        .help = "Bring Slurm's QOS, accounts, users and partitions in line with the policy",
        .parameters = {{.name = "--yes", .help = "Do not ask before making the changes"},
                       {.name = "--prune", .help = "Also remove what the policy does not declare"}},
        .run = apply_policy};
}

}  // namespace slurmgate
