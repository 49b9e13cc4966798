// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/apply/plan_runner.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "cli/apply/safe_reconfigure.hpp"
#include "cli/apply/sync_controller.hpp"
#include "common/base/files.hpp"

namespace slurmgate {

Result<> PlanRunner::run() {
    // Checked first, so that the database is not changed if the file cannot be written.
    const auto directory = std::filesystem::absolute(plan_.generated_path).parent_path();
    if (plan_.changes_file() && access(directory.c_str(), W_OK) != 0)
        return failure("cannot write {}: {}", plan_.generated_path, error_text(errno));
    if (plan_.running) {
        for (const auto& queued : plan_.running->queue) known_jobs_.insert(queued.id);
    }

    History meanwhile = plan_.history;
    for (const auto& slot : policy_.site.schedule)
        add_once(meanwhile.reservations, slot.slurm_name);
    meanwhile.owes_routes |=
        plan_.after || (!plan_.running && plan_.was_applied() && !plan_.is_empty());
    if (plan_.activation.reconfigures) meanwhile.conf_in_force = plan_.old_text;
    History after = meanwhile;
    if (plan_.database) plan_.database->add_to_history(meanwhile, after);
    const bool changes_file = plan_.changes_file();

    auto done = remember(meanwhile);
    if (done) done = change_database();
    if (done) done = remember(after);
    if (done) done = change_partitions();
    // A job must never be in a partition that slurmctld would lack after a restart.
    if (done && changes_file) done = write_conf(with_dropped_partitions());
    if (!done) return done;
    // Some routes exist only after the reconfigure.
    const AffectedJobs unrouted = route(plan_.consequences.rerouted);
    done = remove_partitions();
    if (done && changes_file)
        done = write_conf(plan_.generated.text).map([&] {
            invocation_.print("Wrote {}.\n", plan_.generated_path);
        });
    if (done) done = tell_controller();
    if (done) route_or_report(unrouted);
    if (done) done = route_late_jobs();
    if (done) done = remove_qos();
    // Reservations come last, since they name the accounts and partitions.
    if (done && !plan_.reservations.empty())
        done = change_reservations(plan_.reservations).map([&] {
            invocation_.print("The reservations are updated.\n");
        });
    after.conf_in_force.clear();
    if (plan_.running) {
        after.owes_routes = has_refused_routes_;
        std::erase_if(after.reservations, [&](const auto& name) {
            return find_named(plan_.running->reservations, name) == nullptr &&
                   find_named(plan_.reservations, name) == nullptr;
        });
    }
    return done.and_then([&] { return remember(after); });
}

Result<> PlanRunner::remember(const History& history) {
    if (history == plan_.history) return {};
    return HistoryFile(plan_.conf).write(history).map([&] { plan_.history = history; });
}

Result<> PlanRunner::change_database() {
    if (!plan_.changes_database() && plan_.controller_lag.empty()) return {};
    Reconciler& database = plan_.database.value();
    const bool was_registered = database.new_cluster().empty();
    auto done = database.carry_out([&](std::string step) { progress_.announce(std::move(step)); });
    Changes lag;
    progress_.announce("waiting for slurmctld to have the changes");
    if (done && plan_.running && was_registered)
        done = sync_controller(database).map([&](Changes&& left) { lag = std::move(left); });
    progress_.announce("");
    if (done) invocation_.print("The database is updated{}.\n", lag.empty() ? " and verified" : "");
    if (!lag.empty()) {
        findings_.push_back(
            fmt::format("slurmctld's copy of the database lacks {}, first: {}; restart slurmctld",
                        counted(lag.size(), "change"), lag.front().to_text()));
    }
    return done;
}

Result<> PlanRunner::change_partitions() {
    for (const auto& [action, line, live_keys, reread_keys] : plan_.partitions) {
        if (action == PartitionChange::Action::remove || live_keys.empty()) continue;
        const auto done =
            (action == PartitionChange::Action::add ? create_partition : update_partition)(
                line, live_keys);
        if (!done)
            return failure("slurmctld refused {} for partition {}: {}", join(live_keys), line.name,
                           done.error());
    }
    return {};
}

AffectedJobs PlanRunner::route(const AffectedJobs& jobs) {
    AffectedJobs refused;
    progress_.announce("routing jobs anew");
    for (const auto& [queued, reason, route] : jobs) {
        if (const auto done = reroute(queued, route.value()); !done)
            refused.push_back({queued, done.error(), route});
    }
    progress_.announce("");
    if (jobs.size() > refused.size())
        invocation_.print("Routed {} anew.\n", counted(jobs.size() - refused.size(), "job"));
    return refused;
}

void PlanRunner::route_or_report(const AffectedJobs& jobs) {
    AffectedJobs refused = route(jobs);
    has_refused_routes_ |= !refused.empty();
    for (auto& job : refused) job.route.reset();
    for (const auto& [reason, labels] : labels_by_reason(refused))
        findings_.push_back(
            fmt::format("slurmctld refused the new route of {}: {}", jobs_text(labels), reason));
}

Result<> PlanRunner::route_late_jobs() {
    if (!plan_.after) return {};
    auto queue = read_queue();
    if (!queue) return tl::make_unexpected(queue.error());
    std::erase_if(*queue, [&](const QueuedJob& queued) {
        return !queued.is_pending || !known_jobs_.insert(queued.id).second;
    });
    const Consequences found = harm_to_jobs(*queue, *plan_.before, *plan_.after, policy_, false);
    route_or_report(found.rerouted);
    for (const auto& [reason, labels] : labels_by_reason(found.stranded))
        findings_.push_back(
            fmt::format("{} came in meanwhile, and cannot start: {}", jobs_text(labels), reason));
    return {};
}

Result<> PlanRunner::remove_partitions() {
    for (const auto& change : plan_.partitions) {
        if (change.action != PartitionChange::Action::remove) continue;
        const std::string& name = change.line.name;
        for (const auto& [queued, reason, route] : plan_.consequences.killed) {
            if (!contains(queued.job.partitions, name)) continue;
            if (const auto done = cancel(queued); !done)
                return failure("cannot cancel job {}: {}", queued.label, done.error());
        }
        // Slurm itself refuses if a job has come in meanwhile.
        if (const auto done = delete_partition(name); !done) {
            findings_.push_back(
                fmt::format("partition {} stays until the next apply: {}", name, done.error()));
            plan_.generated.keep(change.line);
            keeps_a_partition_ = true;
        }
    }
    return {};
}

std::string PlanRunner::with_dropped_partitions() const {
    GeneratedConf interim = plan_.generated;
    for (const auto& change : plan_.partitions) {
        if (change.action == PartitionChange::Action::remove) interim.keep(change.line);
    }
    return interim.text;
}

Result<> PlanRunner::write_conf(const std::string& text) {
    if (std::exchange(written_text_, text) == text) return {};
    return replace_file(plan_.generated_path, text, generated_conf_mode);
}

Result<> PlanRunner::verify_partitions() {
    return running_partitions().map([&](const std::vector<PartitionLine>& running) {
        std::vector<PartitionLine> expected;
        for (const auto& [action, line, live_keys, reread_keys] : plan_.partitions) {
            if (action == PartitionChange::Action::remove) continue;
            PartitionLine& own = expected.emplace_back(PartitionLine{line.name});
            for (const auto& key : live_keys) own.set(key, line.attribute(key));
            for (const auto& key : plan_.activation.reconfigures ? reread_keys : Names())
                own.set(key, line.attribute(key));
        }
        for (const auto& drift : partition_drift(expected, running))
            findings_.push_back("in slurmctld, " + drift);
    });
}

Result<> PlanRunner::tell_controller() {
    using enum ControllerState;
    const auto conclude = [&](ControllerState state, const std::string& message) {
        constexpr std::array names{"not_included", "down",    "needs_restart",
                                   "reconfigured", "updated", "up_to_date"};
        controller_ = state;
        invocation_.document.set("controller", names.at(static_cast<std::size_t>(state)));
        if (!message.empty()) invocation_.print("{}\n", message);
        return plan_.partitions.empty() ? Result<>() : verify_partitions();
    };
    if (!plan_.is_included()) {
        return conclude(
            not_included,
            fmt::format("Add this line at the end of {}, then restart slurmctld:\n  Include {}",
                        slurm_conf_path(), generated_conf_name));
    }
    if (!plan_.running)
        return conclude(down, "slurmctld is not running; it reads all this when it starts.");
    if (!plan_.activation.waiting.empty()) {
        return conclude(
            needs_restart,
            fmt::format(
                "Restart slurmctld to put {} into effect: this Slurm reads {} only at start.",
                generated_conf_name, join(plan_.activation.waiting)));
    }
    if (plan_.activation.reconfigures)
        return safe_reconfigure(plan_).and_then(
            [&] { return conclude(reconfigured, "slurmctld is reconfigured."); });
    return plan_.partitions.empty() ? conclude(up_to_date, "")
                                    : conclude(updated, "slurmctld's partitions are updated.");
}

Result<> PlanRunner::remove_qos() {
    // slurmctld does not start if a partition in its files names a QOS that is gone.
    if (!plan_.database || keeps_a_partition_) return {};
    auto done =
        plan_.database->remove_qos([&](std::string step) { progress_.announce(std::move(step)); });
    progress_.announce("");
    return done;
}

}  // namespace slurmgate
