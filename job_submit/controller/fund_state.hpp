// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <mutex>
#include <set>

#include "common/policy/standing.hpp"
#include "job_submit/controller/admissions.hpp"
#include "job_submit/controller/queued_charges.hpp"

namespace slurmgate {

/// All that the plugin knows of the use of budgets.
struct FundState {
    /// Guards the rest. A decision holds it from its first read until its own charges are added, so
    /// that it sees totals and a count that belong together.
    std::mutex mutex;
    /// The last good ones; null if there have been none.
    std::shared_ptr<const Totals> totals;
    /// Why the file of the totals is of no use just now, or "".
    std::string totals_problem;
    bool are_totals_missing = false;
    QueuedCharges queue;
    KnownStandings standings;
    /// Identifies the policy under which those two were worked out.
    std::weak_ptr<const SiteIndex> known_under;
    /// The owners whose names that count did not get in time.
    std::set<uid_t> unnamed;
    Admissions admissions;

    Settlement settlement() const {
        if (!totals) return {Instant(), totals_problem};
        return {totals->settlement.until,
                totals_problem.empty() ? totals->settlement.problem : totals_problem};
    }
};

}  // namespace slurmgate
