// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "bridge/facts/commitments.hpp"

namespace slurmgate {

struct GuardAction {
    /// As squeue shows it.
    std::string job;
    /// `held`, `released` or `moved`.
    std::string action;
    std::string reason;
};

struct GuardOutcome {
    std::vector<GuardAction> actions;
    Messages problems;
    /// A price that fails for one of the jobs, or "".
    std::string price_fault;
    /// Of each budget, by the jobs that have started or may start.
    Charges held;
};

/// The plugin judges a job once. Since then it may have been requeued, or its award may have ended.
/// So this hands out each budget to the pending jobs, moves to the overdraft or holds those that it
/// does not cover, and if it `may_release` lets go those that it covers again.
void guard_queue(const Policy& policy, const Totals& totals, const job_info_msg_t& jobs,
                 Facts& facts, bool may_release, GuardOutcome& outcome);

}  // namespace slurmgate
