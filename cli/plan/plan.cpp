// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/plan.hpp"

#include <unistd.h>

#include <algorithm>

#include "bridge/api/slurm.hpp"
#include "cli/accounting/wanted.hpp"
#include "cli/slurm/controller.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/paths.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

bool say_the_same(const std::string& left, const std::string& right) {
    if (left == right || !left.starts_with("PartitionName=")) return left == right;
    return left.substr(0, left.find(' ')) == right.substr(0, right.find(' ')) &&
           differing_keys(parse_partition_line(left), parse_partition_line(right)).empty();
}

Messages dropped_partitions(const Plan& plan) {
    if (!plan.is_included()) return {};
    auto dropped = partitions_in(plan.old_text);
    std::erase_if(dropped,
                  [&](const auto& name) { return find_named(plan.generated.partitions, name); });
    for (const auto* kept : plan.conf.all("PartitionName")) std::erase(dropped, kept->value);
    return dropped;
}

void keep_dropped_partitions(Plan& plan, Diagnostics& diagnostics) {
    const Names dropped = dropped_partitions(plan);
    for (auto& line : partition_lines_in(plan.old_text)) {
        if (!contains(dropped, line.name)) continue;
        diagnostics.warning({},
                            fmt::format("partition {} is gone from the policy, but is kept: "
                                        "slurmctld is down, so the queue is unknown",
                                        line.name),
                            "run apply again once slurmctld is up");
        std::erase_if(line.attributes,
                      [](const auto& attribute) { return attribute.first == "Default"; });
        plan.generated.text += line.to_text() + "\n";
        plan.generated.partitions.push_back(std::move(line));
    }
}

/// Slurm kills the jobs of a partition that is removed.
Result<> check_dropped_partitions(const Plan& plan, Diagnostics& diagnostics) {
    const Names dropped = dropped_partitions(plan);
    if (dropped.empty()) return {};
    if (!plan.controller_is_up) {
        diagnostics.error({},
                          fmt::format("slurmctld is down, so the queue is unknown; it would kill "
                                      "any job in partition {}, which is gone from the policy",
                                      join(dropped)),
                          "start slurmctld first");
        return {};
    }
    return jobs_by_partition().map([&](const auto& jobs) {
        for (const auto& name : dropped) {
            if (!jobs.contains(name)) continue;
            diagnostics.error(
                {},
                fmt::format("partition {} is gone from the policy, but has {} that "
                            "Slurm would kill",
                            name, counted(jobs.at(name), "job")),
                "wait for them, or move or cancel them; see 'squeue -p " + name + "'");
        }
    });
}

/// A partition whose line is about to change is shown as that change.
Result<> compare_running_partitions(Plan& plan) {
    auto declared = plan.generated.partitions;
    const auto changing = partitions_in(join(plan.added_lines(), "\n"));
    std::erase_if(declared, [&](const auto& line) {
        return contains(changing, line.name) ||
               (!plan.is_included() && contains(partitions_in(plan.generated.text), line.name));
    });
    if (declared.empty() || !plan.controller_is_up) return {};
    return running_partitions().map(
        [&](const auto& running) { plan.partition_drift = partition_drift(declared, running); });
}

Result<std::optional<InUse>> find_in_use(const Plan& plan) {
    if (!plan.prunes) return std::nullopt;
    InUse in_use{.by_partitions = plan.generated.qos};
    const auto note = [&](const PartitionLine& line) {
        for (const char* key : {"QOS", "AllowQos", "DenyQos"}) {
            for (const auto& name : split(lower(line.attribute(key))))
                add_once(in_use.by_partitions, name);
        }
    };
    for (const auto& partition : site_partitions(plan.conf)) note(partition.line);
    // Also the QOS of the old file, or slurmctld would not start if this run ended between the
    // commit and writing the new file.
    for (const auto& line : partition_lines_in(plan.old_text)) note(line);
    if (!plan.controller_is_up) return in_use;
    return records_with_jobs().map([&](auto&& records) {
        in_use.by_jobs = std::forward<decltype(records)>(records);
        return std::optional(in_use);
    });
}

Result<> plan_reservations(Plan& plan, const Policy& policy, Diagnostics& diagnostics) {
    if (!plan.controller_is_up) {
        diagnostics.warning({}, "slurmctld is down, so the reservations are skipped",
                            "run apply again once it is up");
        return {};
    }
    return compare_reservations(policy.site.schedule, policy.settings.timezone, plan.prunes)
        .map([&](std::vector<ReservationChange>&& changes) {
            plan.reservations = std::move(changes);
        });
}

void check_removals(const Plan& plan, Diagnostics& diagnostics) {
    if (plan.controller_is_up || !plan.database) return;
    for (const auto& change : plan.database->changes()) {
        if (!change.is_removal) continue;
        diagnostics.error(
            {},
            fmt::format(
                "slurmctld is down, so the queue is unknown, and removing {} could orphan jobs",
                change.record.to_text()),
            "start slurmctld, or leave out --prune");
        return;
    }
}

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

}  // namespace

Strings lines_only_in(std::string_view text, std::string_view other) {
    auto lines = split(text, "\n");
    const auto others = split(other, "\n");
    std::erase_if(lines, [&](const auto& line) {
        return line.starts_with('#') ||
               std::any_of(others.begin(), others.end(),
                           [&](const auto& one) { return say_the_same(line, one); });
    });
    return lines;
}

Strings Plan::removed_lines() const { return lines_only_in(old_text, generated.text); }
Strings Plan::added_lines() const { return lines_only_in(generated.text, old_text); }

bool Plan::needs_reconfigure() const {
    const auto is_move = [](const Change& change) {
        return !change.is_new &&
               std::any_of(change.edits.begin(), change.edits.end(),
                           [](const Edit& edit) { return edit.key == setting::parent; });
    };
    return changes_file() ||
           (SLURM_VERSION_NUMBER >= SINCE_MISPLACED_SUBACCOUNTS &&
            SLURM_VERSION_NUMBER < SINCE_MENDED_SUBACCOUNT_MOVES && database &&
            std::any_of(database->changes().begin(), database->changes().end(), is_move));
}

Result<Plan> make_plan(const Policy& policy, bool prune, Diagnostics& diagnostics) {
    const Site& site = policy.site;
    auto conf = read_slurm_conf(slurm_conf_path());
    const auto nodes = conf.and_then(node_inventory);
    if (!nodes) return tl::make_unexpected(nodes.error());

    Plan plan{.conf = std::move(*conf), .prunes = prune};
    const auto installation = this_installation();
    plan.generated = generate_conf(site, plan.conf, *nodes, installation, diagnostics);
    if (const auto usable = installation.check_plugin(Installation::job_submit_plugin);
        !usable && plan.generated.sets("PluginDir")) {
        diagnostics.error(
            {}, usable.error(),
            "install slurmgate-controller, or all of slurmgate under a prefix such as /usr/local");
    }
    if (diagnostics.has_errors()) return plan;

    Result<> done;
    if (access(plan.generated_path.c_str(), F_OK) == 0)
        done = read_file(plan.generated_path, max_file_size).map([&](std::string&& text) {
            plan.old_text = std::move(text);
        });
    if (plan.generated.sets("AccountingStorageEnforce") && !plan.was_applied()) {
        diagnostics.warning({},
                            "this makes Slurm enforce its accounting database, so a user with no "
                            "association, or with a QOS that they were not given, will be refused");
    }
    const bool needs_database = declares_records(site) || !plan.generated.qos.empty();
    if (done && (plan.is_included() || prune || !plan.generated.partitions.empty() ||
                 !site.schedule.empty())) {
        done = start_libslurm_with(plan.conf);
        plan.controller_is_up = done && controller_is_up(plan.conf);
    }
    if (done && !plan.controller_is_up && !prune) keep_dropped_partitions(plan, diagnostics);
    if (done) done = check_dropped_partitions(plan, diagnostics);
    if (done) done = compare_running_partitions(plan);
    if (done && needs_database) {
        done =
            find_in_use(plan)
                .and_then([&](const std::optional<InUse>& in_use) {
                    return Reconciler::compare(site, plan.conf, nodes->cpus, diagnostics, in_use);
                })
                .map([&](Reconciler&& database) { plan.database = std::move(database); });
    }
    if (done && !site.schedule.empty()) done = plan_reservations(plan, policy, diagnostics);
    check_removals(plan, diagnostics);
    return done.map([&] { return std::move(plan); });
}

Result<> confirm_plan(Plan& plan, Diagnostics& diagnostics) {
    auto done = check_dropped_partitions(plan, diagnostics);
    if (!done || !plan.database) return done;
    return find_in_use(plan).and_then([&](const std::optional<InUse>& in_use) {
        return plan.database->confirm_unchanged(in_use);
    });
}

void show_plan(const Plan& plan, Invocation& invocation) {
    auto changes = Json::array();
    if (plan.changes_database()) {
        invocation.print("Accounting database:\n");
        if (const auto name = plan.database->new_cluster(); !name.empty()) {
            invocation.print("  + cluster {}\n", name);
            changes.push(Json::object({{"action", "add"},
                                       {"kind", "cluster"},
                                       {"name", name},
                                       {"settings", Json::object()}}));
        }
        for (const auto& change : plan.database->changes()) {
            invocation.print("  {}\n", change.to_text());
            changes.push(to_json(change));
        }
    }
    const auto removed = plan.removed_lines();
    const auto added = plan.added_lines();
    if (plan.changes_file()) invocation.print("{}:\n", plan.generated_path);
    for (const auto& line : removed) invocation.print("  - {}\n", printable(line));
    for (const auto& line : added) invocation.print("  + {}\n", line);
    if (!plan.partition_drift.empty() || !plan.reservations.empty())
        invocation.print("slurmctld:\n");
    for (const auto& change : plan.reservations) {
        invocation.print("  {}\n", change.to_text());
        changes.push(change.to_json());
    }
    for (const auto& line : plan.partition_drift) invocation.print("  ~ {}\n", printable(line));
    invocation.document.set("changes", changes)
        .set("partitions", plan.partition_drift)
        .set("conf", Json::object({{"path", plan.generated_path},
                                   {"changed", plan.changes_file()},
                                   {"removed", removed},
                                   {"added", added}}));
}

}  // namespace slurmgate
