// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/plan.hpp"

namespace slurmgate {
namespace {

Json to_json(const Change& change) {
    const auto& [kind, name, user, partition] = change.record;
    auto json = Json::object({{"action", change.is_new       ? "add"
                                         : change.is_removal ? "remove"
                                                             : "change"}});
    if (kind == RecordId::Kind::user) {
        json.set("kind", "user").set("name", user).set("account", name);
        json.set("partition", partition.empty() ? Json() : Json(partition));
    } else {
        json.set("kind", kind == RecordId::Kind::qos ? "qos" : "account").set("name", name);
    }
    return json.set("settings", edits_to_json(change.edits));
}

/// Prints the heading only if there is a line.
void print_section(std::string_view heading, const Messages& lines, const Invocation& invocation) {
    if (!lines.empty()) invocation.print("{}:\n", heading);
    for (const auto& line : lines) invocation.print("  {}\n", printable(line));
}

void show_differences(const Plan& plan, Invocation& invocation) {
    auto changes = Json::array();
    Messages in_database;
    if (const auto name = plan.database ? plan.database->new_cluster() : ""; !name.empty()) {
        in_database.push_back("+ cluster " + name);
        changes.push(Json::object({{"action", "add"},
                                   {"kind", "cluster"},
                                   {"name", name},
                                   {"settings", Json::object()}}));
    }
    for (const auto& change : plan.database ? plan.database->changes() : Changes()) {
        in_database.push_back(change.to_text());
        changes.push(to_json(change));
    }
    print_section("Accounting database", in_database, invocation);
    const auto removed = plan.removed_lines();
    const auto added = plan.added_lines();
    if (plan.changes_file()) invocation.print("{}:\n", plan.generated_path);
    for (const auto& line : removed) invocation.print("  - {}\n", printable(line));
    for (const auto& line : added) invocation.print("  + {}\n", line);
    Messages in_controller;
    for (const auto& change : plan.reservations) {
        in_controller.push_back(change.to_text());
        changes.push(change.to_json());
    }
    for (const auto& line : plan.partition_drift) in_controller.push_back("~ " + line);
    print_section("slurmctld", in_controller, invocation);
    Messages lag;
    for (const auto& change : plan.controller_lag) lag.push_back(change.to_text());
    print_section("slurmctld's copy of the database", lag, invocation);
    invocation.document.set("changes", changes)
        .set("partitions", plan.partition_drift)
        .set("controller_lag", lag)
        .set("conf", Json::object({{"path", plan.generated_path},
                                   {"changed", plan.changes_file()},
                                   {"removed", removed},
                                   {"added", added}}));
}

Json show_jobs(std::string_view heading, const AffectedJobs& jobs, const Invocation& invocation) {
    Messages lines;
    for (const auto& [reason, labels] : labels_by_reason(jobs))
        lines.push_back(jobs_text(labels) + ": " + reason);
    print_section(heading, lines, invocation);
    Json all = Json::array();
    for (const auto& [queued, reason, route] : jobs) {
        Json one = Json::object({{"job", queued.label}, {"user", queued.user}, {"reason", reason}});
        if (route)
            one.set("partitions", route->partitions)
                .set("qos", route->qos)
                .set("account", route->account);
        all.push(one);
    }
    return all;
}

Json show_lost_access(const std::vector<LostAccess>& lost, const Invocation& invocation) {
    std::map<std::string, std::set<std::string>> users;
    Json all = Json::array();
    for (const auto& [user, account, what] : lost) {
        users[what].insert(user);
        all.push(Json::object({{"user", user}, {"account", account}, {"loses", what}}));
    }
    Messages lines;
    for (const auto& [what, names] : users)
        lines.push_back(fmt::format("{}: {}", what, first_few({names.begin(), names.end()}, 12)));
    print_section("Users who lose access", lines, invocation);
    return all;
}

Json show_hand_made(const Plan& plan, const Invocation& invocation) {
    Messages lines;
    Json all = Json::array();
    for (const auto& made : plan.manual_changes) {
        const char* otherwise = plan.undoes(made) ? "undone" : "kept";
        lines.push_back(plan.awaits_restart() ? made.text
                                              : fmt::format("{}: {}", made.text, otherwise));
        all.push(Json::object({{"setting", made.text},
                               {"fate", plan.awaits_restart() ? "undone_by_restart" : otherwise}}));
    }
    print_section(plan.awaits_restart()
                      ? "Changes by hand that the restart will undo, unless it is 'slurmctld -R'"
                      : "Changes by hand, in the reconfigure that this needs",
                  lines, invocation);
    return all;
}

Json show_shared(const Plan& plan, const Invocation& invocation) {
    Messages lines;
    Json all = Json::array();
    for (const auto& [change, clusters, is_owned] :
         plan.database ? plan.database->shared_changes() : std::vector<SharedChange>()) {
        if (is_owned)
            lines.push_back(fmt::format("{}: {}", change.record.to_text(), join(clusters)));
        all.push(to_json(change).set("clusters", clusters).set("owned", is_owned));
    }
    print_section("Changes that reach other clusters", lines, invocation);
    return all;
}

}  // namespace

void show_plan(const Plan& plan, Invocation& invocation) {
    show_differences(plan, invocation);
    const Consequences& found = plan.consequences;
    Json json = Json::object();
    json.set("killed", show_jobs("Jobs that are killed", found.killed, invocation));
    json.set("stranded", show_jobs("Jobs that can no longer start", found.stranded, invocation));
    json.set("rerouted", show_jobs("Jobs that are routed anew", found.rerouted, invocation));
    json.set("reordered",
             show_jobs("Jobs that change places in the queue", found.reordered, invocation));
    json.set("lost_access", show_lost_access(found.lost_access, invocation));
    json.set("by_hand", show_hand_made(plan, invocation));
    json.set("shared", show_shared(plan, invocation));
    Messages held_back;
    for (const auto& held : plan.held_back()) held_back.push_back(held.what);
    invocation.document.set("consequences", json).set("held_back", held_back);
}

}  // namespace slurmgate
