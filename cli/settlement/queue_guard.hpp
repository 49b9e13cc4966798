// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "bridge/facts/commitments.hpp"

namespace slurmgate {

struct GuardAction {
    /// As squeue shows it.
    std::string job;
    /// `held`, `released`, `moved` or `requeued`.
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

/// What the guard knows beside the totals.
struct GuardBasis {
    /// The totals are of this very list of jobs. Only then is a job released.
    bool is_fresh = false;
    /// They also have all of slurmdbd's records. Only then is a job taken back.
    bool is_exact = false;
    /// Such a pass has yet to see the jobs that were requeued since.
    Instant unchecked_since;
    /// The least that jobs hold of each budget, if the controller may have forgotten some.
    Charges least_held;
};

/// The plugin judges a job once. Since then it may have been requeued, or its award may have ended.
/// So this hands out each budget to the pending jobs, moves to the overdraft or holds those that it
/// does not cover, and lets go those that it covers again. It also takes back a requeued job that
/// has just started without cover.
void guard_queue(const Policy& policy, const Totals& totals, const GuardBasis& basis,
                 const job_info_msg_t& jobs, Facts& facts, GuardOutcome& outcome);

}  // namespace slurmgate
