// SPDX-License-Identifier: GPL-2.0-or-later
#include <string>
#include <string_view>

#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/installation.hpp"
#include "cli/slurm/plugstack.hpp"
#include "common/benchmark/plugin_config.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate::doctor {
namespace {

constexpr std::string_view spank_topic = "spank";

void compare_with_policy(const benchmark::PluginConfig& in_force, const Arguments& arguments,
                         const std::string& file, Report& report) {
    Names checked_at_load;
    const auto wanted = benchmark::read_plugin_config(arguments, checked_at_load);
    const auto or_unset = [](const std::string& text) { return text.empty() ? "unset" : text; };
    for (const auto& key : benchmark::config_keys()) {
        if (key.show(in_force) == key.show(wanted)) continue;
        report.problem(spank_topic,
                       fmt::format("{} is {} in {}, but {} in the policy", key.name,
                                   or_unset(key.show(in_force)), file, or_unset(key.show(wanted))),
                       "on every node, use the line that 'slurmgate conf plugstack' prints");
    }
}

/// The PBS plugin hides #PBS lines from sbatch, so it must be loaded if and only if the controller
/// translates them.
void check_pbs_plugin(const Setup& setup, Report& report) {
    const auto& settings = setup.policy->settings;
    const bool translates = settings.pbs && settings.mode == Mode::enforce;
    const auto lines = lines_loading(Installation::pbs_plugin, setup.conf);
    if (translates && lines.empty()) {
        report.problem(spank_topic,
                       fmt::format("{} has no line for {}, so sbatch fails on some #PBS lines, and "
                                   "jobs get no $PBS_NODEFILE",
                                   plugstack_path(setup.conf), Installation::pbs_plugin),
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

void check_plugstack(const Setup& setup, Report& report) {
    if (setup.policy) check_pbs_plugin(setup, report);
    const auto path = plugstack_path(setup.conf);
    const auto lines = lines_loading(Installation::spank_plugin, setup.conf);
    if (lines.empty()) {
        report.problem(spank_topic,
                       fmt::format("{} has no line for {}, so there is no --benchmark", path,
                                   Installation::spank_plugin),
                       "on every node, run: slurmgate conf plugstack --write");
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

    if (const auto pyxis = pyxis_line_too_early(stack_lines(path))) {
        report.problem(spank_topic,
                       fmt::format("{} loads pyxis before {}, so a batch job in a container gets "
                                   "no hooks, staging or report",
                                   pyxis->file, Installation::spank_plugin),
                       "on every node, run: slurmgate conf plugstack --write");
    }

    const auto& [file, named, arguments] = lines.front();
    Messages mistakes;
    const auto config = benchmark::read_plugin_config(arguments, mistakes);
    if (setup.policy && setup.policy->benchmark)
        compare_with_policy(config, *setup.policy->benchmark, file, report);
    for (const auto& mistake : mistakes)
        report.problem(spank_topic, mistake, "correct the line in " + file);
    const auto plugin = named.starts_with('/') ? named : setup.find_plugin(named);
    if (plugin.empty()) {
        report.problem(
            spank_topic, fmt::format("{} is in no directory of PluginDir", named),
            fmt::format("in {}, use the line that 'slurmgate conf plugstack' prints", file));
    } else if (check_plugin_file(setup, plugin, spank_topic, report) && lines.size() == 1) {
        report.ok(spank_topic, fmt::format("{} loads {} on this machine", file, plugin));
    }
}

}  // namespace slurmgate::doctor
