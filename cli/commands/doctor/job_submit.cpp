// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include <cerrno>

#include <algorithm>
#include <filesystem>

#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/installation.hpp"
#include "common/base/files.hpp"
#include "common/load/load_status.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate::doctor {
namespace {

constexpr std::string_view job_submit_topic = "job_submit";
constexpr std::size_t max_status_size = std::size_t{1024} * 1024;

Names plugins_in(const std::string& setting) {
    return split(replace_all(setting, "job_submit/", ""));
}

void check_order(const Setup& setup, Report& report) {
    // In audit mode slurmgate may run first, to see requests as they were typed.
    if (setup.policy && setup.policy->settings.mode == Mode::audit) return;
    const auto plugins = plugins_in(setup.setting("JobSubmitPlugins"));
    const auto ours = std::find(plugins.rbegin(), plugins.rend(), "slurmgate").base();
    if (ours == plugins.begin() || ours == plugins.end()) return;
    report.problem(
        job_submit_topic,
        fmt::format("{} runs after slurmgate, and can undo what the policy decided",
                    join(Names(ours, plugins.end()))),
        fmt::format("put slurmgate last in JobSubmitPlugins {}", setup.where("JobSubmitPlugins")));
}

/// What Slurm enforces of the records and partitions that `apply` has made.
Names enforced_by_slurm(const Setup& setup) {
    const Site& site = setup.policy->site;
    const Requirement all{"AccountingStorageEnforce", Requirement::Kind::listed};
    Names what;
    for (const auto& [word, text] :
         {std::pair("associations", "refuses users who have no association"),
          std::pair("qos", "refuses a QOS that a user may not use"),
          std::pair("limits", "holds jobs to its caps and budgets")}) {
        if (Requirement{all.key, all.kind, word}.is_met_by(setup.setting(all.key)))
            what.emplace_back(text);
    }
    if (!site.all_partitions().empty()) what.emplace_back("holds jobs to the partitions' limits");
    return what;
}

void check_audit(const Setup& setup, Report& report) {
    const Policy& policy = *setup.policy;
    if (policy.settings.mode == Mode::audit) {
        const Names enforced = enforced_by_slurm(setup);
        report.note(
            job_submit_topic,
            "the policy is in audit mode, so the plugin leaves each job as it is" +
                (enforced.empty() ? "" : "; but Slurm itself still " + join(enforced, ", and ")));
    }
    const std::string& log = policy.settings.log;
    if (log.empty() || access(log.c_str(), F_OK) == 0 || errno != ENOENT) return;
    const std::string directory = log.substr(0, log.rfind('/') + 1);
    const auto fix =
        fmt::format("on the controller, make {} and let SlurmUser write there", directory);
    if (access(directory.c_str(), F_OK) == 0) {
        report.note(job_submit_topic, fmt::format("nothing has been written to {} yet", log),
                    "if jobs have come: " + fix);
    } else {
        report.problem(job_submit_topic,
                       fmt::format("the decision log's directory {} does not exist", directory),
                       fix);
    }
}

/// Returns the state, as --json names it.
const char* check_policy_in_force(const Setup& setup, const LoadStatus& status, Report& report) {
    const TimeZone zone = setup.policy ? setup.policy->settings.timezone : TimeZone();
    const auto which =
        fmt::format("digest {}, loaded {}", status.digest, zone.to_text(status.loaded));
    const auto correct =
        fmt::format("correct {}; the controller reads it again by itself", status.policy_path);
    if (status.digest.empty()) {
        report.problem(job_submit_topic,
                       "loaded, but with no policy, so only root may submit: " + status.error,
                       correct);
        return "no_policy";
    }
    if (!status.error.empty()) {
        report.problem(
            job_submit_topic,
            fmt::format("loaded, but runs on its last good copy ({}): {}", which, status.error),
            correct);
        return "last_good_copy";
    }
    const auto loaded = fmt::format("loaded, with {} ({})", status.policy_path, which);
    std::error_code missing;
    if (status.digest == setup.digest) {
        report.ok(job_submit_topic, loaded + ", which is the file on disk");
    } else {
        report.problem(job_submit_topic,
                       fmt::format("{}, which differs from {} on disk", loaded, setup.policy_path),
                       std::filesystem::equivalent(setup.policy_path, status.policy_path, missing)
                           ? "an edit takes up to 3 seconds; if this stays, see slurmctld's log"
                           : "run: slurmgate install " + setup.policy_path);
    }
    return "loaded";
}

/// Returns the members of `controller` for --json.
Json check_status(const Setup& setup, const RunningController& controller, Report& report) {
    const auto state = [](const char* name) { return Json::object({{"state", name}}); };
    if (!contains(plugins_in(setup.setting("JobSubmitPlugins")), "slurmgate")) {
        report.problem(job_submit_topic, "not loaded, so no job is judged",
                       contains(plugins_in(setup.configured("JobSubmitPlugins")), "slurmgate")
                           ? "restart slurmctld"
                           : "add slurmgate to JobSubmitPlugins, as 'slurmgate apply' does");
        return state("not_loaded");
    }
    const auto directory = setup.setting("StateSaveLocation");
    // Slurm's own file tells the real directory from an empty one on another machine.
    if (access((directory + "/clustername").c_str(), F_OK) != 0) {
        report.note(
            job_submit_topic,
            fmt::format("slurmctld lists the plugin, but its status in {} cannot be read from here",
                        directory),
            "to see which policy is in force, run doctor as root on the controller");
        return state("unknown");
    }
    auto status = read_file(fmt::format("{}/{}", directory, LoadStatus::file_name), max_status_size)
                      .and_then(Json::parse)
                      .and_then(LoadStatus::from_json);
    if (status && status->started < controller.booted)
        status = failure("{} is from an earlier slurmctld", LoadStatus::file_name);
    if (!status) {
        report.problem(job_submit_topic,
                       "slurmctld lists the plugin, but it has not reported: " + status.error(),
                       "see slurmctld's log, then restart it");
        return state("unknown");
    }
    if (status->version != SLURMGATE_VERSION) {
        report.problem(job_submit_topic,
                       fmt::format("slurmctld runs slurmgate {}, and this is {}", status->version,
                                   SLURMGATE_VERSION),
                       "install one version on all machines, then restart slurmctld");
    }
    const bool has_policy = !status->digest.empty();
    return state(check_policy_in_force(setup, *status, report))
        .set("policy", status->policy_path)
        .set("digest", has_policy ? Json(status->digest) : Json())
        .set("loaded", has_policy ? Json(status->loaded.time_since_epoch().count()) : Json())
        .set("error", status->error.empty() ? Json() : Json(status->error))
        .set("matches_disk", has_policy && status->digest == setup.digest);
}

}  // namespace

void check_job_submit(const Setup& setup, Report& report) {
    if (const auto path = setup.find_plugin(Installation::job_submit_plugin); !path.empty()) {
        check_plugin_file(setup, path, job_submit_topic, report);
    } else {
        report.problem(
            job_submit_topic,
            fmt::format("{} is in no directory of PluginDir, so slurmctld cannot start with it",
                        Installation::job_submit_plugin),
            fmt::format(
                "on the controller, install slurmgate-controller and add {} to PluginDir {}",
                this_installation().plugin_dir, setup.where("PluginDir")));
    }
    report.set("controller", setup.controller ? check_status(setup, *setup.controller, report)
                                              : Json::object({{"state", "down"}}));
    check_order(setup, report);
    if (setup.policy) check_audit(setup, report);
}

}  // namespace slurmgate::doctor
