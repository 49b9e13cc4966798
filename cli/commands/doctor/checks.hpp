// SPDX-License-Identifier: GPL-2.0-or-later
// The parts of `doctor`. Each looks at one side of the installation, and goes on whatever it finds.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/invocation/command.hpp"
#include "cli/slurm/controller.hpp"
#include "cli/slurm/slurm_conf.hpp"

namespace slurmgate::doctor {

/// Prints each result as it comes, since a daemon that is down makes the next one wait.
class Report {
  public:
    explicit Report(Invocation& invocation) : invocation_(invocation) {}

    void ok(std::string_view topic, const std::string& message) { add("ok", topic, message, ""); }
    /// Worth knowing, but no fault.
    void note(std::string_view topic, const std::string& message, const std::string& fix = {}) {
        add("note", topic, message, fix);
    }
    void problem(std::string_view topic, const std::string& message, const std::string& fix) {
        ++problems_;
        add("problem", topic, message, fix);
    }
    void set(std::string_view key, const Json& value) { invocation_.document.set(key, value); }
    std::size_t problems() const { return problems_; }

  private:
    void add(std::string_view level, std::string_view topic, const std::string& message,
             const std::string& fix);

    Invocation& invocation_;
    std::size_t problems_ = 0;
};

/// The installation that is checked.
struct Setup {
    std::string policy_path;
    /// Null if the file is missing or invalid.
    std::shared_ptr<const Policy> policy;
    std::string digest;
    SlurmConf conf;
    /// slurmgate.conf, if slurm.conf includes it.
    SlurmConf generated;
    /// False if slurm.conf has a fault on which libslurm would end the process.
    bool may_call_slurm = true;
    /// Absent if slurmctld does not answer.
    std::optional<RunningController> controller;

    /// The line that slurmctld would obey at its next start, or null.
    const ConfEntry* line(std::string_view key) const;
    std::string configured(std::string_view key) const;
    /// The controller's value, or the files' where it gives none.
    std::string setting(std::string_view key) const;
    Names plugin_dirs() const;
    /// The first such file in PluginDir, or "".
    std::string find_plugin(const std::string& file) const;
    /// "at FILE:LINE:COLUMN", or "in slurm.conf".
    std::string where(std::string_view key) const;
};

/// Checks that every user can load the plugin, and that it suits the running Slurm. Returns whether
/// both hold.
bool check_plugin_file(const Setup& setup, const std::string& path, std::string_view topic,
                       Report& report);
void check_job_submit(const Setup& setup, Report& report);
void check_plugstack(const Setup& setup, Report& report);
/// This needs a running slurmctld.
void check_queue(Report& report);
/// This needs both that and a policy.
void check_settlement(const Setup& setup, Report& report);
/// These two need a policy.
void check_settings(const Setup& setup, Report& report);
void check_drift(const Setup& setup, Report& report);
/// `list` is a host list, or `all`. Fails if it names a node that the cluster lacks.
Result<> check_nodes(const std::string& list, Report& report);

}  // namespace slurmgate::doctor
