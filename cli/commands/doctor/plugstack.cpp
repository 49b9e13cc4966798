// SPDX-License-Identifier: GPL-2.0-or-later
#include <string>
#include <string_view>

#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/installation.hpp"
#include "cli/slurm/plugstack.hpp"
#include "common/benchmark/site.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate::doctor {
namespace {

constexpr std::string_view spank_topic = "spank";

void compare_with_policy(const benchmark::Site& in_force, const Names& arguments,
                         const std::string& file, Report& report) {
    Names checked_at_load;
    const auto wanted = benchmark::read_site(arguments, checked_at_load);
    const auto or_unset = [](const std::string& text) { return text.empty() ? "unset" : text; };
    for (const auto& key : benchmark::site_keys()) {
        if (key.show(in_force) == key.show(wanted)) continue;
        report.problem(spank_topic,
                       fmt::format("{} is {} in {}, but {} in the policy", key.name,
                                   or_unset(key.show(in_force)), file, or_unset(key.show(wanted))),
                       "on every node, use the line that 'slurmgate conf plugstack' prints");
    }
}

/// The PBS plugin hides lines from sbatch, so it must be on just while the controller reads them.
void examine_pbs_plugin(const Patient& patient, Report& report) {
    const auto& settings = patient.policy->settings;
    const bool translates = settings.pbs && settings.mode == Mode::enforce;
    const auto lines = lines_loading(Installation::pbs_plugin, patient.conf);
    if (translates && lines.empty()) {
        report.problem(spank_topic,
                       fmt::format("{} has no line for {}, so sbatch fails on some #PBS lines, and "
                                   "jobs get no $PBS_NODEFILE",
                                   plugstack_path(patient.conf), Installation::pbs_plugin),
                       "on every node, use the lines that 'slurmgate conf plugstack' prints");
    } else if (!translates && !lines.empty()) {
        report.problem(spank_topic,
                       fmt::format("{} loads {}, but the policy {}, so some scripts run without "
                                   "their #PBS lines",
                                   lines.front().file, Installation::pbs_plugin,
                                   settings.pbs ? "is in audit mode" : "lacks 'pbs: true'"),
                       "on every node, remove that line");
    }
}

}  // namespace

void examine_plugstack(const Patient& patient, Report& report) {
    if (patient.policy) examine_pbs_plugin(patient, report);
    const auto path = plugstack_path(patient.conf);
    const auto lines = lines_loading(Installation::spank_plugin, patient.conf);
    if (lines.empty()) {
        report.problem(spank_topic,
                       fmt::format("{} has no line for {}, so there is no --benchmark", path,
                                   Installation::spank_plugin),
                       "on every node, run: slurmgate conf plugstack >>" + path);
        return;
    }
    if (lines.size() > 1) {
        Names files;
        for (const auto& line : lines) add_once(files, line.file);
        report.problem(spank_topic,
                       fmt::format("{} is named {} times, in {}", Installation::spank_plugin,
                                   lines.size(), join(files)),
                       "keep one of those lines");
    }

    const auto& [file, named, arguments] = lines.front();
    Names mistakes;
    const auto site = benchmark::read_site(arguments, mistakes);
    if (patient.policy && patient.policy->benchmark)
        compare_with_policy(site, *patient.policy->benchmark, file, report);
    for (const auto& mistake : mistakes)
        report.problem(spank_topic, mistake, "correct the line in " + file);
    const auto plugin = named.starts_with('/') ? named : patient.find_plugin(named);
    if (plugin.empty()) {
        report.problem(
            spank_topic, fmt::format("{} is in no directory of PluginDir", named),
            fmt::format("in {}, use the line that 'slurmgate conf plugstack' prints", file));
    } else if (examine_plugin_file(patient, plugin, spank_topic, report) && lines.size() == 1) {
        report.ok(spank_topic, fmt::format("{} loads {} on this machine", file, plugin));
    }
}

}  // namespace slurmgate::doctor
