// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/apply/apply.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

namespace slurmgate {

std::vector<Parameter> ApplyRun::parameters() {
    auto all = PlanOptions::parameters();
    all.insert(all.begin(), {.name = "--yes", .help = "Do not ask before making the changes"});
    return all;
}

// A user who cannot create the lock goes without, since they cannot write slurmgate.conf either.
Result<> ApplyRun::lock() {
    invocation_.document.set("applied", false).set("changed", false);
    const auto path = beside_slurm_conf(".slurmgate.lock");
    lock_ = Descriptor(
        open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR));
    if (!lock_ && (errno == EACCES || errno == EROFS || errno == ENOENT)) return {};
    progress_.announce("waiting for another apply to end");
    if (!lock_ || flock(lock_.get(), LOCK_EX) != 0)
        return failure("cannot lock {}: {}", path, error_text(errno));
    progress_.announce("");
    return {};
}

Result<bool> ApplyRun::ask() const {
    if (invocation_.json || isatty(STDIN_FILENO) == 0) {
        return failure("nothing was changed, since nobody can be asked here; pass --yes to apply");
    }
    std::fputs("Apply these changes? [y/N] ", stderr);
    std::string answer;
    for (int c = std::getchar(); c != EOF && c != '\n'; c = std::getchar()) {
        answer += static_cast<char>(c);
    }
    return contains(Names{"y", "yes"}, lower(trim(answer)));
}

Result<> ApplyRun::plan(const Policy& policy, bool is_shown) {
    plan_.reset();
    Diagnostics diagnostics;
    progress_.announce("comparing the policy with the cluster");
    auto made = make_plan(policy, PlanOptions::of(invocation_), diagnostics);
    progress_.announce("");
    if (is_shown || diagnostics.has_errors()) invocation_.report(diagnostics);
    if (!made) return tl::make_unexpected(made.error());
    if (diagnostics.has_errors()) return {};
    if (is_shown) show_plan(*made, invocation_);
    Diagnostics harm;
    check_harm(*made, harm);
    if (is_shown || harm.has_errors()) invocation_.report(harm);
    if (!harm.has_errors()) plan_.emplace(std::move(*made));
    return {};
}

Result<Exit> ApplyRun::apply(const Policy& policy) {
    if (const auto done = plan(policy, true); !done) return tl::make_unexpected(done.error());
    if (plan_ && !plan_->is_empty() && !invocation_.has("--yes")) {
        const auto agreed = ask();
        if (!agreed) return tl::make_unexpected(agreed.error());
        if (!*agreed) return invocation_.fail(Exit::finding, "nothing was changed");
        // Both the queue and the database may have changed while we waited.
        const auto changes = [&] {
            return plan_->database ? plan_->database->changes() : Changes();
        };
        const Changes shown = changes();
        if (const auto done = plan(policy, false); !done) return tl::make_unexpected(done.error());
        if (plan_ && changes() != shown)
            return failure(
                "the database or the queue has changed since the changes were shown; run apply "
                "again");
    }
    if (!plan_) return invocation_.fail(Exit::finding, "nothing was changed");
    const bool is_empty = plan_->is_empty();
    if (is_empty)
        invocation_.print("Nothing to change{}.\n",
                          plan_->held_back().empty() ? "" : ", but for what is held back");
    has_changed_ = !is_empty || plan_->activation.reconfigures;
    invocation_.document.set("changed", has_changed_);
    return runner_.emplace(policy, *plan_, invocation_, progress_).run().map([&] {
        invocation_.document.set("applied", !is_empty);
        return Exit::fine;
    });
}

Result<Exit> ApplyRun::finish() {
    return runner_.value().route_late_jobs().map([&] {
        Messages findings = runner_->findings();
        if (const auto count = plan_.value().held_back().size(); count > 0)
            findings.push_back(fmt::format("{} of the policy {} held back, as the warnings say",
                                           counted(count, "part"), count == 1 ? "is" : "are"));
        return findings.empty() ? Exit::fine
                                : invocation_.fail(Exit::finding, printable(join(findings, "; ")));
    });
}

}  // namespace slurmgate
