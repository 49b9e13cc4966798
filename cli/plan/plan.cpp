// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/plan.hpp"

#include <unistd.h>

#include <algorithm>

#include "bridge/api/hostlist.hpp"
#include "cli/accounting/wanted.hpp"
#include "cli/slurm/libslurm.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

/// Each line of a slurmgate.conf by its first word, which for a partition holds its name.
std::map<std::string, std::string> lines_by_subject(std::string_view text) {
    std::map<std::string, std::string> lines;
    for (auto& line : split(text, "\n")) lines[line.substr(0, line.find(' '))] = line;
    return lines;
}

void keep_dropped_partitions(Plan& plan, Diagnostics& diagnostics) {
    const auto of_site = site_partitions(plan.conf);
    const auto staying = lines_by_subject(plan.generated.text);
    for (auto& line : partition_lines_in(plan.is_included() ? plan.old_text : "")) {
        if (staying.contains("PartitionName=" + line.name) ||
            find_named(of_site, line.name) != nullptr)
            continue;
        diagnostics.warning({},
                            fmt::format("partition {} is gone from the policy, but is kept: "
                                        "slurmctld is down, so the queue is unknown",
                                        line.name),
                            "run apply again once slurmctld is up");
        plan.generated.keep(std::move(line));
    }
}

void plan_partitions(Plan& plan) {
    plan.partitions = compare_partitions(plan.partition_files(), *plan.running);
    // A partition whose line is about to change is shown as that change.
    const auto changing = lines_by_subject(join(plan.added_lines(), "\n"));
    std::vector<PartitionLine> drifting;
    for (const auto& change : plan.partitions) {
        const PartitionLine* line = find_named(plan.generated.partitions, change.line.name);
        if (line != nullptr && !changing.contains("PartitionName=" + line->name))
            drifting.push_back(*line);
    }
    plan.partition_drift = partition_drift(drifting, plan.running->partitions);
}

Result<InUse> find_in_use(const Plan& plan) {
    auto lines = changed_by(plan.partitions, plan.running->partitions);
    lines.insert(lines.end(), plan.generated.partitions.begin(), plan.generated.partitions.end());
    for (const auto& partition : site_partitions(plan.conf)) lines.push_back(partition.line);
    InUse in_use{.by_partitions = qos_named_by(lines)};
    for (const auto& queued : plan.running->queue) {
        if (queued.user.empty() && plan.options.prunes)
            return failure("user {} has jobs, but this machine has no name for that number",
                           queued.uid);
        for (const auto& user : {queued.user, lower(queued.user)}) {
            const auto association = RecordId::of_user(queued.job.account, user);
            in_use.by_jobs.insert(association);
            for (const auto& qos : split(queued.job.qos)) {
                in_use.by_jobs.insert(RecordId::of_qos(qos));
                in_use.qos_of_jobs.emplace(association, qos);
            }
        }
    }
    return in_use;
}

void check_history_is_at_hand(const Site& site, const Plan& plan, Diagnostics& diagnostics) {
    const HistoryFile file(plan.conf);
    const bool needs_it =
        (plan.database && plan.database->gives_remembered_caps()) ||
        std::ranges::any_of(site.exceptions, [](const auto& one) { return !one.qos.empty(); }) ||
        std::ranges::any_of(site.accounts, [](const Account& account) {
            return !account.groups.empty() || !account.coordinators.empty() ||
                   account.has_external_members;
        });
    if (!needs_it || file.is_reachable()) return;
    diagnostics.warning({},
                        fmt::format("{} is out of reach, so this run misses who has left a group "
                                    "and which caps have left the policy, and remembers nothing",
                                    file.path()),
                        "run it as root on the controller");
}

Result<> plan_database(Plan& plan, const Policy& policy, Diagnostics& diagnostics) {
    ReconcileTerms terms{
        plan.nodes.cpus, plan.history, {}, plan.options.prunes, plan.options.removes_many};
    // Without them, the next settlement mends the banks again.
    if (auto totals = policy.index->has_funds()
                          ? StateDirectory(plan.conf).totals().value_or(std::nullopt)
                          : std::nullopt)
        terms.openings = std::move(totals->openings);
    if (plan.running) {
        auto in_use = find_in_use(plan);
        if (!in_use) return tl::make_unexpected(in_use.error());
        terms.in_use = std::move(*in_use);
    }
    auto database = Reconciler::compare(policy, plan.conf, std::move(terms), diagnostics);
    if (!database) return tl::make_unexpected(database.error());
    plan.database = std::move(*database);
    if (plan.running && plan.database->new_cluster().empty())
        plan.controller_lag = controller_lag(plan.running->accounting, plan.database->records());
    const auto removal = std::ranges::find_if(plan.database->changes(), &Change::is_removal);
    if (!plan.running && removal != plan.database->changes().end()) {
        diagnostics.error(
            {},
            fmt::format(
                "slurmctld is down, so the queue is unknown, and removing {} could orphan jobs",
                removal->record.to_text()),
            "start slurmctld, or leave out --prune");
    }
    return {};
}

Result<> plan_reservations(Plan& plan, const Policy& policy, Diagnostics& diagnostics) {
    const Schedule& schedule = policy.site.schedule;
    if (schedule.empty() && (!plan.options.prunes || plan.history.reservations.empty())) return {};
    if (!plan.running) {
        diagnostics.warning({}, "slurmctld is down, so the reservations are skipped",
                            "run apply again once it is up");
        return {};
    }
    return compare_reservations(schedule, policy.settings.timezone, plan.options.prunes)
        .map([&](std::vector<ReservationChange>&& changes) {
            plan.reservations = std::move(changes);
            // Without a schedule, only those of an earlier one are the policy's to remove.
            std::erase_if(plan.reservations, [&](const auto& change) {
                return schedule.empty() && !contains(plan.history.reservations, change.name);
            });
        });
}

/// A job that `safe` would protect is at risk until slurmctld has that setting.
void add_threats_before_restart(Plan& plan, const std::vector<PartitionLine>& partitions) {
    if (plan.before->enforces("safe") || !plan.after->enforces("safe")) return;
    const ClusterState meanwhile(*plan.running, plan.after->records(), partitions,
                                 plan.running->settings);
    for (const auto& queued : plan.running->queue) {
        if (queued.is_pending || !plan.after->threat(queued).empty()) continue;
        if (const auto threat = meanwhile.threat(queued);
            !threat.empty() && threat != plan.before->threat(queued))
            plan.consequences.killed.push_back({queued, threat});
    }
}

void add_jobs_of_undone_partitions(Plan& plan) {
    for (const auto& made : plan.manual_changes) {
        if (made.kind != ManualChange::Kind::partition || !plan.undoes(made)) continue;
        for (const auto& queued : plan.running->queue) {
            if (contains(queued.job.partitions, made.name))
                plan.consequences.killed.push_back(
                    {queued, fmt::format("the reconfigure removes partition {}", made.name)});
        }
    }
}

Result<> plan_consequences(Plan& plan, const Policy& policy) {
    const RunningCluster& running = *plan.running;
    auto partitions = changed_by(plan.partitions, running.partitions);
    plan.activation = plan_activation(plan);
    if (plan.activation.reconfigures || plan.awaits_restart()) {
        const auto nodes = running_nodes();
        if (!nodes) return tl::make_unexpected(nodes.error());
        plan.manual_changes = find_manual_changes(plan.partition_files(), partitions, *nodes);
    }
    const ConfSettings settings = coming_settings(plan);
    if (!plan.changes_database() && plan.partitions.empty() && settings == running.settings &&
        !plan.history.owes_routes)
        return {};
    for (auto& line : partitions)
        line.set("Nodes",
                 bridge::fold_hostlist(nodes_in(line.attribute("Nodes"), plan.conf, plan.nodes)));
    const Records& records = plan.database ? plan.database->records() : running.accounting.records;
    plan.before =
        std::make_unique<ClusterState>(running, records, running.partitions, running.settings);
    plan.after = std::make_unique<ClusterState>(
        running, changed_by(plan.database ? plan.database->changes() : Changes(), records),
        partitions, settings);
    plan.consequences =
        harm_to_jobs(running.queue, *plan.before, *plan.after, policy, plan.history.owes_routes);
    plan.consequences.reordered = reordered_jobs(running.queue, *plan.before, *plan.after);
    plan.consequences.lost_access = lost_access(*plan.before, *plan.after);
    add_threats_before_restart(plan, partitions);
    add_jobs_of_undone_partitions(plan);
    return {};
}

Result<> read_files(Plan& plan) {
    auto done = HistoryFile(plan.conf).read().map(
        [&](History&& history) { plan.history = std::move(history); });
    plan.old_text = plan.history.conf_in_force;
    if (!done || !plan.old_text.empty() || access(plan.generated_path.c_str(), F_OK) != 0)
        return done;
    return read_file(plan.generated_path, max_file_size).map([&](std::string&& text) {
        plan.old_text = std::move(text);
    });
}

}  // namespace

std::vector<Parameter> PlanOptions::parameters() {
    return {
        {.name = "--prune", .help = "Also remove what the policy does not declare"},
        {.name = "--remove-many",
         .help = "Go ahead although many members or records would go at once"},
        {.name = "--kill-jobs", .help = "Go ahead although jobs would be killed"},
        {.name = "--strand-jobs", .help = "Go ahead although queued jobs could no longer start"},
        {.name = "--undo-hand-changes",
         .help = "Go ahead although a reconfigure would undo what scontrol has changed"}};
}

PlanOptions PlanOptions::of(const Invocation& invocation) {
    return {invocation.has("--prune"), invocation.has("--remove-many"),
            invocation.has("--kill-jobs"), invocation.has("--strand-jobs"),
            invocation.has("--undo-hand-changes")};
}

Strings lines_only_in(std::string_view text, std::string_view other) {
    auto lines = split(text, "\n");
    const auto others = lines_by_subject(other);
    std::erase_if(lines, [&](const auto& line) {
        if (line.starts_with('#')) return true;
        const auto found = others.find(line.substr(0, line.find(' ')));
        return found != others.end() &&
               (line == found->second ||
                (line.starts_with("PartitionName=") &&
                 differing_keys(parse_partition_line(line), parse_partition_line(found->second))
                     .empty()));
    });
    return lines;
}

// Until slurm.conf includes the file, its partitions would not outlast a restart, so none is made.
PartitionFiles Plan::partition_files() const {
    PartitionFiles files{conf, nodes, partition_lines_in(old_text), generated.partitions};
    if (is_included()) return files;
    files.old_lines.clear();
    const auto in_file = lines_by_subject(generated.text);
    std::erase_if(files.new_lines,
                  [&](const auto& line) { return in_file.contains("PartitionName=" + line.name); });
    return files;
}

Strings Plan::removed_lines() const { return lines_only_in(old_text, generated.text); }
Strings Plan::added_lines() const { return lines_only_in(generated.text, old_text); }

Result<Plan> make_plan(const Policy& policy, const PlanOptions& options, Diagnostics& diagnostics) {
    const Site& site = policy.site;
    auto conf = read_slurm_conf(slurm_conf_path());
    auto nodes = conf.and_then(node_inventory);
    if (!nodes) return tl::make_unexpected(nodes.error());

    Plan plan{.options = options, .conf = std::move(*conf), .nodes = std::move(*nodes)};
    const auto installation = this_installation();
    plan.generated = generate_conf(site, plan.conf, plan.nodes, installation, diagnostics);
    if (const auto usable = installation.check_plugin(Installation::job_submit_plugin);
        !usable && plan.generated.sets("PluginDir")) {
        diagnostics.error(
            {}, usable.error(),
            "install slurmgate-controller, or all of slurmgate under a prefix such as /usr/local");
    }
    if (diagnostics.has_errors()) return plan;

    auto done = read_files(plan);
    if (plan.generated.sets("AccountingStorageEnforce") && !plan.was_applied()) {
        diagnostics.warning({},
                            "this makes Slurm enforce its accounting database, so a user with no "
                            "association, or with a QOS that they were not given, will be refused");
    }
    const bool needs_database =
        declares_records(site) || !plan.generated.qos.empty() || !plan.history.overrides.empty();
    if (done && (plan.is_included() || needs_database || !plan.generated.partitions.empty() ||
                 !site.schedule.empty())) {
        done = start_libslurm_with(plan.conf);
        if (done && controller_is_up(plan.conf)) {
            done = read_running_cluster().map([&](RunningCluster&& running) {
                plan.running = std::make_unique<const RunningCluster>(std::move(running));
            });
        }
    }
    if (done && plan.running) plan_partitions(plan);
    if (done && !plan.running) keep_dropped_partitions(plan, diagnostics);
    if (done && needs_database) done = plan_database(plan, policy, diagnostics);
    check_history_is_at_hand(site, plan, diagnostics);
    if (done) done = plan_reservations(plan, policy, diagnostics);
    if (done && plan.running && !diagnostics.has_errors()) {
        done = plan_consequences(plan, policy);
        add_harm_of_reservations(plan.reservations, *plan.running, plan.consequences);
    }
    return done.map([&] { return std::move(plan); });
}

}  // namespace slurmgate
