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

using doctor::Patient;
using doctor::Report;

class DigestedSources : public DiskSources {
  public:
    Result<std::string> read(const std::string& path) override {
        auto bytes = DiskSources::read(path);
        if (bytes) files[path] = *bytes;
        return bytes;
    }

    std::map<std::string, std::string> files;
};

void examine_policy(Patient& patient, Report& report) {
    constexpr std::string_view topic = "policy";
    DigestedSources sources;
    Diagnostics diagnostics;
    patient.policy = load_policy(patient.policy_path, sources, diagnostics);
    patient.digest = digest_of(sources.files);
    for (const auto& diagnostic : diagnostics.sorted()) {
        if (diagnostic.severity == Severity::warning) {
            report.note(topic, diagnostic.summary());
        } else {
            report.problem(topic, diagnostic.summary(),
                           sources.files.empty() ? "run: slurmgate install FILE"
                                                 : "correct it; 'slurmgate check' shows the line");
        }
    }
    if (!patient.policy) {
        report.note(topic, "without a valid policy, neither settings nor drift are examined");
    } else if (const auto trusted = check_trusted_by_controller(patient.policy->files); !trusted) {
        report.problem(topic, trusted.error(),
                       "do that, since the plugin loads only trusted files");
    } else {
        report.ok(topic,
                  fmt::format("{} is valid (digest {})", patient.policy_path, patient.digest));
    }
}

void read_fragment(Patient& patient, Report& report) {
    if (!patient.conf.fragment_includes.empty()) {
        auto fragment = read_slurm_conf(beside_slurm_conf(fragment_name));
        if (fragment) {
            patient.fragment = std::move(*fragment);
        } else {
            patient.may_call_slurm = false;
            report.problem("slurm.conf", "no Slurm program starts: " + fragment.error(),
                           "run: slurmgate apply");
        }
    }
    for (const auto& directory : patient.plugin_dirs()) {
        if (access(directory.c_str(), F_OK) == 0) continue;
        patient.may_call_slurm = false;
        report.problem(
            "slurm.conf",
            fmt::format("no Slurm program starts: PluginDir names {}, which is missing", directory),
            "install slurmgate on this machine, or correct PluginDir " +
                patient.where("PluginDir"));
    }
}

Result<RunningController> ask_controller(const SlurmConf& conf) {
    if (const auto started = start_libslurm(); !started)
        return tl::make_unexpected(started.error());
    if (!controller_is_up(conf)) return tl::make_unexpected(last_slurm_error());
    return running_controller();
}

void examine_controller(Patient& patient, Report& report) {
    if (!patient.may_call_slurm) return;
    auto controller = ask_controller(patient.conf);
    if (!controller) {
        report.problem("slurmctld",
                       fmt::format("it does not answer ({}), so only the files are examined",
                                   controller.error()),
                       "start slurmctld, or see its log");
        return;
    }
    patient.controller = std::move(*controller);
    report.ok("slurmctld", fmt::format("Slurm {}, up since {}", patient.setting("SLURM_VERSION"),
                                       TimeZone().to_text(patient.controller->booted)));
}

Result<Exit> examine(Invocation& invocation) {
    invocation.document.set("sound", false).set("findings", Json::array());
    const auto nodes = invocation.value("--nodes");
    if (const auto names = expand_hostlist(nodes.value_or("all")); !names)
        return failure("--nodes: {}", names.error());
    auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf) return failure("{}; set SLURM_CONF to your cluster's slurm.conf", conf.error());

    Patient patient{.policy_path = invocation.policy_path, .conf = std::move(*conf)};
    Report report(invocation);
    examine_policy(patient, report);
    read_fragment(patient, report);
    examine_controller(patient, report);
    examine_job_submit(patient, report);
    examine_plugstack(patient, report);
    if (patient.policy) {
        examine_settings(patient, report);
        examine_drift(patient, report);
    }
    if (nodes && !patient.controller) report.note("nodes", "no job can run without slurmctld");
    if (nodes && patient.controller) {
        if (const auto done = examine_nodes(*nodes, report); !done)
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
