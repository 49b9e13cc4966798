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

void report_drift(std::string_view topic, const Names& drift, const std::string& fix,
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
bool examine_file(const Patient& patient, const Fragment& fragment, Report& report) {
    constexpr std::string_view topic = "conf";
    if (patient.conf.fragment_includes.empty()) {
        if (lines_only_in(fragment.text, "").empty()) return true;
        report.problem(topic,
                       fmt::format("{} does not include {}", slurm_conf_path(), fragment_name),
                       fmt::format("run 'slurmgate apply', and end slurm.conf with: Include {}",
                                   fragment_name));
        return false;
    }
    const auto present = read_file(beside_slurm_conf(fragment_name), max_file_size).value_or("");
    Names drift;
    for (const auto& line : lines_only_in(fragment.text, present))
        drift.push_back(fmt::format("{} lacks: {}", fragment_name, line));
    for (const auto& line : lines_only_in(present, fragment.text))
        drift.push_back(fmt::format("{} should not have: {}", fragment_name, line));
    if (!drift.empty() || patient.conf.fragment_includes.size() == 1)
        report_drift(topic, drift, run_apply, report);
    return drift.empty();
}

void examine_partitions(const Fragment& fragment, bool is_in_file, Report& report) {
    constexpr std::string_view topic = "partitions";
    const auto running = running_partitions();
    if (!running) {
        report.problem(topic, running.error(), "see slurmctld's log");
        return;
    }
    report_drift(topic, partition_drift(fragment.partitions, *running),
                 is_in_file ? "run: scontrol reconfigure" : run_apply, report);
}

void examine_reservations(const Policy& policy, Report& report) {
    constexpr std::string_view topic = "reservations";
    const auto changes =
        compare_reservations(policy.site.schedule, policy.settings.timezone, false);
    if (!changes) {
        report.problem(topic, changes.error(), "see slurmctld's log");
        return;
    }
    Names drift;
    for (const auto& change : *changes) drift.push_back("not applied: " + change.to_text());
    report_drift(topic, drift, run_apply, report);
}

void examine_database(const Patient& patient, Count cluster_cpus, Report& report) {
    constexpr std::string_view topic = "database";
    Diagnostics diagnostics;
    const auto database =
        Reconciler::compare(patient.policy->site, patient.conf, cluster_cpus, diagnostics);
    report_errors(topic, diagnostics, report);
    if (!database) {
        report.problem(
            topic, "it could not be compared with the policy: " + database.error(),
            "see that slurmdbd runs, and that slurm.conf's AccountingStorage lines name it");
        return;
    }
    Names drift;
    if (!database->new_cluster().empty()) drift.push_back("+ cluster " + database->new_cluster());
    for (const auto& change : database->changes()) drift.push_back(change.to_text());
    for (auto& line : drift) line.insert(0, "not applied: ");
    report_drift(topic, drift, run_apply, report);
}

}  // namespace

void examine_drift(const Patient& patient, Report& report) {
    const Site& site = patient.policy->site;
    const auto nodes = node_inventory(patient.conf);
    if (!nodes) {
        report.problem("slurm.conf", nodes.error(), "correct that line");
        return;
    }
    Diagnostics diagnostics;
    const auto fragment =
        make_fragment(site, patient.conf, *nodes, this_installation(), diagnostics);
    report_errors("conf", diagnostics, report);
    const bool is_in_file = examine_file(patient, fragment, report);
    if (patient.controller && !fragment.partitions.empty())
        examine_partitions(fragment, is_in_file, report);
    if (patient.controller && !site.schedule.empty()) examine_reservations(*patient.policy, report);
    if (patient.may_call_slurm && (declares_records(site) || !fragment.qos.empty()))
        examine_database(patient, nodes->cpus, report);
}

}  // namespace slurmgate::doctor
