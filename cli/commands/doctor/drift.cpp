// SPDX-License-Identifier: GPL-2.0-or-later
// Where the database, slurmgate.conf and the running partitions depart from the policy.
#include <algorithm>

#include "cli/accounting/reconciler.hpp"
#include "cli/accounting/wanted.hpp"
#include "cli/commands/doctor/checks.hpp"
#include "cli/plan/plan.hpp"
#include "cli/slurm/installation.hpp"
#include "cli/slurm/paths.hpp"
#include "common/base/files.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate::doctor {
namespace {

constexpr const char* run_apply = "run: slurmgate apply";

void report_drift(std::string_view topic, const Messages& drift, const std::string& fix,
                  Report& report) {
    constexpr std::size_t most_shown = 20;
    if (drift.empty()) report.ok(topic, "no drift from the policy");
    for (std::size_t index = 0; index < std::min(drift.size(), most_shown); ++index)
        report.problem(topic, drift[index], fix);
    if (drift.size() > most_shown)
        report.note(topic, fmt::format("and {} more", drift.size() - most_shown),
                    "run: slurmgate plan");
}

void report_errors(std::string_view topic, const Diagnostics& diagnostics, Report& report) {
    for (const auto& diagnostic : diagnostics.sorted()) {
        if (diagnostic.severity == Severity::error) {
            report.problem(
                topic,
                "apply will refuse: " +
                    Diagnostic{Severity::error, diagnostic.place, diagnostic.message}.summary(),
                diagnostic.help);
        }
    }
}

/// Returns whether slurmctld reads the lines that the policy needs.
bool check_file(const Setup& setup, const GeneratedConf& generated, Report& report) {
    constexpr std::string_view topic = "conf";
    if (setup.conf.generated_includes.empty()) {
        if (lines_only_in(generated.text, "").empty()) return true;
        report.problem(
            topic, fmt::format("{} does not include {}", slurm_conf_path(), generated_conf_name),
            fmt::format("run 'slurmgate apply', and end slurm.conf with: Include {}",
                        generated_conf_name));
        return false;
    }
    const auto present =
        read_file(beside_slurm_conf(generated_conf_name), max_file_size).value_or("");
    Messages drift;
    for (const auto& line : lines_only_in(generated.text, present))
        drift.push_back(fmt::format("{} lacks: {}", generated_conf_name, line));
    for (const auto& line : lines_only_in(present, generated.text))
        drift.push_back(fmt::format("{} should not have: {}", generated_conf_name, line));
    if (!drift.empty() || setup.conf.generated_includes.size() == 1)
        report_drift(topic, drift, run_apply, report);
    return drift.empty();
}

void check_partitions(const GeneratedConf& generated, bool is_in_file, Report& report) {
    constexpr std::string_view topic = "partitions";
    const auto running = running_partitions();
    if (!running) {
        report.problem(topic, running.error(), "see slurmctld's log");
        return;
    }
    report_drift(topic, partition_drift(generated.partitions, *running),
                 is_in_file ? "run: scontrol reconfigure" : run_apply, report);
}

void check_reservations(const Policy& policy, Report& report) {
    constexpr std::string_view topic = "reservations";
    const auto changes =
        compare_reservations(policy.site.schedule, policy.settings.timezone, false);
    if (!changes) {
        report.problem(topic, changes.error(), "see slurmctld's log");
        return;
    }
    Messages drift;
    for (const auto& change : *changes) drift.push_back("not applied: " + change.to_text());
    report_drift(topic, drift, run_apply, report);
}

void check_database(const Setup& setup, Count cluster_cpus, Report& report) {
    constexpr std::string_view topic = "database";
    Diagnostics diagnostics;
    const auto database =
        Reconciler::compare(setup.policy->site, setup.conf, cluster_cpus, diagnostics);
    report_errors(topic, diagnostics, report);
    if (!database) {
        report.problem(
            topic, "it could not be compared with the policy: " + database.error(),
            "see that slurmdbd runs, and that slurm.conf's AccountingStorage lines name it");
        return;
    }
    Messages drift;
    if (!database->new_cluster().empty()) drift.push_back("+ cluster " + database->new_cluster());
    for (const auto& change : database->changes()) drift.push_back(change.to_text());
    for (auto& line : drift) line.insert(0, "not applied: ");
    report_drift(topic, drift, run_apply, report);
}

}  // namespace

void check_drift(const Setup& setup, Report& report) {
    const Site& site = setup.policy->site;
    const auto nodes = node_inventory(setup.conf);
    if (!nodes) {
        report.problem("slurm.conf", nodes.error(), "correct that line");
        return;
    }
    Diagnostics diagnostics;
    const auto generated =
        generate_conf(site, setup.conf, *nodes, this_installation(), diagnostics);
    report_errors("conf", diagnostics, report);
    const bool is_in_file = check_file(setup, generated, report);
    if (setup.controller && !generated.partitions.empty())
        check_partitions(generated, is_in_file, report);
    if (setup.controller && !site.schedule.empty()) check_reservations(*setup.policy, report);
    if (setup.may_call_slurm && (declares_records(site) || !generated.qos.empty()))
        check_database(setup, nodes->cpus, report);
}

}  // namespace slurmgate::doctor
