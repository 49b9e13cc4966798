// SPDX-License-Identifier: GPL-2.0-or-later
// Where the database, slurmgate.conf and the running partitions depart from the policy.
#include <algorithm>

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

void check_file(const Setup& setup, const GeneratedConf& generated, Report& report) {
    constexpr std::string_view topic = "conf";
    if (setup.conf.generated_includes.empty()) {
        if (lines_only_in(generated.text, "").empty()) return;
        report.problem(
            topic, fmt::format("{} does not include {}", slurm_conf_path(), generated_conf_name),
            fmt::format("run 'slurmgate apply', and end slurm.conf with: Include {}",
                        generated_conf_name));
        return;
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
}

void check_database(const Plan& plan, Report& report) {
    constexpr std::string_view topic = "database";
    const Reconciler& database = plan.database.value();
    Messages drift;
    if (!database.new_cluster().empty())
        drift.push_back("not applied: + cluster " + database.new_cluster());
    for (const auto& change : database.changes())
        drift.push_back("not applied: " + change.to_text());
    for (const auto& change : plan.controller_lag)
        drift.push_back("slurmctld's copy lacks: " + change.to_text());
    if (!drift.empty() || plan.held_back().empty()) report_drift(topic, drift, run_apply, report);
    for (const auto& held : plan.held_back()) report.problem(topic, held.what, held.way_out);
}

void check_plan(const Setup& setup, const Plan& plan, Report& report) {
    if (plan.running && !plan.generated.partitions.empty())
        report_drift("partitions",
                     partition_drift(plan.generated.partitions, plan.running->partitions),
                     run_apply, report);
    if (plan.running && !setup.policy->site.schedule.empty()) {
        Messages drift;
        for (const auto& change : plan.reservations)
            drift.push_back("not applied: " + change.to_text());
        report_drift("reservations", drift, run_apply, report);
    }
    if (plan.database) check_database(plan, report);
    Diagnostics harm;
    check_harm(plan, harm);
    report_errors("queue", harm, report);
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
    check_file(setup, generated, report);
    if (!setup.may_call_slurm || diagnostics.has_errors()) return;
    const auto plan = make_plan(*setup.policy, {}, diagnostics);
    report_errors("database", diagnostics, report);
    if (plan) return check_plan(setup, *plan, report);
    report.problem("database", "it could not be compared with the policy: " + plan.error(),
                   "see that slurmdbd runs, and that slurm.conf's AccountingStorage lines name it");
}

}  // namespace slurmgate::doctor
