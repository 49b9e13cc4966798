// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/apply/plan_runner.hpp"
#include "common/base/files.hpp"

namespace slurmgate {

/// One run of `apply`, by itself or within `deploy`. No other starts until this object is gone.
class ApplyRun {
  public:
    static std::vector<Parameter> parameters();

    explicit ApplyRun(Invocation& invocation) : invocation_(invocation) {}

    /// First, so that a run that had to wait does not apply a policy that has since been replaced.
    Result<> lock();
    /// Plans, shows, asks and carries out. Anything but `Exit::fine` means that nothing was
    /// changed.
    Result<Exit> apply(const Policy& policy);
    bool has_changed() const { return has_changed_; }
    ControllerState controller() const { return runner_.value().controller(); }
    /// Looks after the jobs that have come in since, and reports what was held back or went wrong.
    Result<Exit> finish();

  private:
    /// Leaves `plan_` empty if the policy may not be applied.
    Result<> plan(const Policy& policy, bool is_shown);
    Result<bool> ask() const;

    Invocation& invocation_;
    Progress progress_;
    Descriptor lock_;
    std::optional<Plan> plan_;
    std::optional<PlanRunner> runner_;
    bool has_changed_ = false;
};

}  // namespace slurmgate
