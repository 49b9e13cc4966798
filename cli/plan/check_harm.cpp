// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <cerrno>

#include "cli/plan/plan.hpp"

namespace slurmgate {
namespace {

void refuse_for(const AffectedJobs& jobs, std::string_view harm, const std::string& way_out,
                Diagnostics& diagnostics) {
    for (const auto& [reason, labels] : labels_by_reason(jobs))
        diagnostics.error(
            {}, printable(fmt::format("this would {} {}: {}", harm, jobs_text(labels), reason)),
            way_out);
}

void check_hand_made(const Plan& plan, Diagnostics& diagnostics) {
    Names undone;
    for (const auto& made : plan.manual_changes) {
        if (plan.undoes(made)) undone.push_back(made.text);
    }
    if (undone.empty() || plan.options.undoes_hand_changes) return;
    Names causes;
    for (const auto& change : plan.partitions) {
        if (!change.reread_keys.empty())
            causes.push_back(
                fmt::format("{} of partition {}", join(change.reread_keys), change.line.name));
    }
    diagnostics.error(
        {},
        printable(fmt::format(
            "{} takes a reconfigure, which would undo what was changed by hand: {}",
            causes.empty() ? "this" : "the change to " + first_few(causes), first_few(undone))),
        fmt::format("{}, or pass --undo-hand-changes",
                    causes.empty()
                        ? "move the line with ReconfigFlags above 'Include slurmgate.conf'"
                        : "put those into slurm.conf or the policy, make this change later"));
}

// Slurm removes no partition that a reservation names.
void check_reserved_partitions(const Plan& plan, Diagnostics& diagnostics) {
    for (const auto& change : plan.partitions) {
        if (change.action != PartitionChange::Action::remove) continue;
        for (const auto& reservation : plan.running->reservations) {
            if (reservation.partition == change.line.name &&
                find_named(plan.reservations, reservation.name) == nullptr)
                diagnostics.error(
                    {},
                    printable(fmt::format("partition {} cannot go, since reservation {} is in it",
                                          change.line.name, reservation.name)),
                    "wait until the reservation is over, or move or delete it");
        }
    }
}

/// The first change that might harm a job, or "". What is only added harms none.
std::string first_narrowing(const Plan& plan) {
    static const Names harmless{setting::shares,       setting::priority,     setting::description,
                                setting::organization, setting::coordinators, setting::is_default,
                                setting::submitted};
    for (const auto& change : plan.database ? plan.database->changes() : Changes()) {
        if (!change.is_new && std::ranges::any_of(change.edits, [](const Edit& edit) {
                return !contains(harmless, edit.key);
            }))
            return change.to_text();
    }
    const Strings removed = plan.removed_lines();
    return removed.empty() ? "" : "- " + removed.front();
}

void check_unknown_queue(const Plan& plan, Diagnostics& diagnostics) {
    const std::string saved_jobs = plan.conf.value("StateSaveLocation") + "/job_state";
    if (!plan.was_applied() || plan.is_empty() ||
        (access(saved_jobs.c_str(), F_OK) != 0 && errno == ENOENT))
        return;
    const std::string narrowing = first_narrowing(plan);
    if (narrowing.empty()) return;
    if (plan.options.strands_jobs) {
        diagnostics.warning(
            {}, "slurmctld is down, so the queue is unknown",
            "the first apply after its start routes anew the jobs that this strands");
    } else {
        diagnostics.error(
            {},
            printable("slurmctld is down, so the queue is unknown, and this could harm its jobs: " +
                      narrowing),
            "start slurmctld first, or pass --strand-jobs");
    }
}

}  // namespace

void check_harm(const Plan& plan, Diagnostics& diagnostics) {
    for (const auto& held : plan.held_back())
        diagnostics.warning(held.place, held.what, held.way_out);
    if (!plan.options.kills_jobs)
        refuse_for(plan.consequences.killed, "kill",
                   "wait until they have ended, or pass --kill-jobs", diagnostics);
    if (!plan.options.strands_jobs) {
        refuse_for(plan.consequences.stranded, "strand",
                   "the policy has no other route for them; wait until they have started, add a "
                   "rule that routes them, "
                   "change them with 'scontrol update', or pass --strand-jobs",
                   diagnostics);
    }
    check_hand_made(plan, diagnostics);
    (plan.running ? check_reserved_partitions : check_unknown_queue)(plan, diagnostics);
}

}  // namespace slurmgate
