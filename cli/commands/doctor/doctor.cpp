// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/doctor/doctor.hpp"

#include <unistd.h>

#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/controller.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/trusted_files.hpp"
#include "common/base/hostlist.hpp"
#include "common/load/load.hpp"
#include "common/load/load_status.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {
namespace {

using doctor::Report;
using doctor::Setup;

void check_policy(Setup& setup, Report& report) {
    constexpr std::string_view topic = "policy";
    DigestedSources sources;
    Diagnostics diagnostics;
    setup.policy = load_policy(setup.policy_path, sources, diagnostics);
    setup.digest = digest_of(sources.files);
    for (const auto& diagnostic : diagnostics.sorted()) {
        if (diagnostic.severity == Severity::warning) {
            report.note(topic, diagnostic.summary());
        } else {
            report.problem(topic, diagnostic.summary(),
                           sources.files.empty() ? "run: slurmgate install FILE"
                                                 : "correct it; 'slurmgate check' shows the line");
        }
    }
    if (!setup.policy) {
        report.note(topic, "without a valid policy, neither settings nor drift are examined");
    } else if (const auto trusted = check_trusted_by_controller(setup.policy->files); !trusted) {
        report.problem(topic, trusted.error(),
                       "do that, since the plugin loads only trusted files");
    } else {
        report.ok(topic, fmt::format("{} is valid (digest {})", setup.policy_path, setup.digest));
    }
}

void read_generated_conf(Setup& setup, Report& report) {
    if (!setup.conf.generated_includes.empty()) {
        auto generated = read_slurm_conf(beside_slurm_conf(generated_conf_name));
        if (generated) {
            setup.generated = std::move(*generated);
        } else {
            setup.may_call_slurm = false;
            report.problem("slurm.conf", "no Slurm program starts: " + generated.error(),
                           "run: slurmgate apply");
        }
    }
    for (const auto& directory : setup.plugin_dirs()) {
        if (access(directory.c_str(), F_OK) == 0) continue;
        setup.may_call_slurm = false;
        report.problem(
            "slurm.conf",
            fmt::format("no Slurm program starts: PluginDir names {}, which is missing", directory),
            "install slurmgate on this machine, or correct PluginDir " + setup.where("PluginDir"));
    }
}

Result<RunningController> ask_controller(const SlurmConf& conf) {
    if (const auto started = start_libslurm(); !started)
        return tl::make_unexpected(started.error());
    if (!controller_is_up(conf)) return tl::make_unexpected(last_slurm_error());
    return running_controller();
}

void check_controller(Setup& setup, Report& report) {
    if (!setup.may_call_slurm) return;
    auto controller = ask_controller(setup.conf);
    if (!controller) {
        report.problem("slurmctld",
                       fmt::format("it does not answer ({}), so only the files are examined",
                                   controller.error()),
                       "start slurmctld, or see its log");
        return;
    }
    setup.controller = std::move(*controller);
    report.ok("slurmctld", fmt::format("Slurm {}, up since {}", setup.setting("SLURM_VERSION"),
                                       TimeZone().to_text(setup.controller->booted)));
}

Result<Exit> examine(Invocation& invocation) {
    invocation.document.set("sound", false).set("findings", Json::array());
    const auto nodes = invocation.value("--nodes");
    if (const auto count = count_hosts(nodes.value_or("all")); !count)
        return failure("--nodes: {}", count.error());
    auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf) return failure("{}; set SLURM_CONF to your cluster's slurm.conf", conf.error());

    Setup setup{.policy_path = invocation.policy_path, .conf = std::move(*conf)};
    Report report(invocation);
    check_policy(setup, report);
    read_generated_conf(setup, report);
    check_controller(setup, report);
    check_job_submit(setup, report);
    check_plugstack(setup, report);
    if (setup.policy) {
        check_settings(setup, report);
        check_drift(setup, report);
    }
    if (setup.controller) check_queue(report);
    if (setup.controller && setup.policy) check_settlement(setup, report);
    if (nodes && !setup.controller) report.note("nodes", "no job can run without slurmctld");
    if (nodes && setup.controller) {
        if (const auto done = check_nodes(*nodes, report); !done)
            return tl::make_unexpected(done.error());
    }

    const bool is_sound = report.problems() == 0;
    invocation.document.set("sound", is_sound);
    invocation.print("\n{} found.\n",
                     is_sound ? "No problem" : counted(report.problems(), "problem"));
    return is_sound ? Exit::fine : Exit::finding;
}

}  // namespace

Command doctor_command() {
    return {.name = "doctor",
            .help = "Say whether the plugins are loaded, and what keeps the policy from working",
            .parameters = {{Parameter::Kind::option, "--nodes",
                            "Also run a tiny job on these nodes, or on all, to find those without "
                            "the SPANK plugin",
                            "LIST"}},
            .run = examine};
}

}  // namespace slurmgate
