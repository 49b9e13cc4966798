// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/output/progress.hpp"
#include "cli/plan/plan.hpp"

namespace slurmgate {

enum class ControllerState { not_included, down, needs_restart, reconfigured, updated, up_to_date };

/// Makes the changes of a plan, in an order in which no job is lost wherever the run ends.
class PlanRunner {
  public:
    /// The arguments must outlive this object.
    PlanRunner(const Policy& policy, Plan& plan, Invocation& invocation, Progress& progress)
        : policy_(policy), plan_(plan), invocation_(invocation), progress_(progress) {}

    Result<> run();
    /// Looks after the jobs that were submitted since the plan was made.
    Result<> route_late_jobs();

    ControllerState controller() const { return controller_; }
    /// What did not go as planned, although the rest did.
    const Messages& findings() const { return findings_; }

  private:
    Result<> remember(const History& history);
    Result<> change_database();
    Result<> change_partitions();
    /// Returns those that Slurm refused, each with its reason.
    AffectedJobs route(const AffectedJobs& jobs);
    void route_or_report(const AffectedJobs& jobs);
    Result<> remove_partitions();
    std::string with_dropped_partitions() const;
    Result<> write_conf(const std::string& text);
    Result<> verify_partitions();
    Result<> tell_controller();
    Result<> remove_qos();

    const Policy& policy_;
    Plan& plan_;
    Invocation& invocation_;
    Progress& progress_;
    /// The jobs that have been looked at.
    std::set<std::uint32_t> known_jobs_;
    std::string written_text_;
    bool keeps_a_partition_ = false;
    bool has_refused_routes_ = false;
    ControllerState controller_ = ControllerState::up_to_date;
    Messages findings_;
};

}  // namespace slurmgate
