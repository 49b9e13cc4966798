// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/settlement/queue_guard.hpp"
#include "cli/slurm/state_directory.hpp"

namespace slurmgate {

struct PassOptions {
    /// Reads all of slurmdbd's records again, and replaces a ledger that is damaged or missing.
    bool rebuilds = false;
    std::optional<Instant> reprices_from;
};

struct PassReport {
    /// The runs that were new or were corrected.
    std::size_t settled = 0;
    std::size_t repriced = 0;
    Settlement settlement;
    std::vector<GuardAction> actions;
    /// What it did to Slurm's counters and to the files.
    Messages notes;
    /// What is wrong beside `settlement.problem`.
    Messages problems;
};

/// Whether the site has a fund, or has had one.
bool needs_settlement(const Policy& policy, const StateDirectory& directory);

/// Brings the ledger up to date, holds the queued jobs that are not covered, and publishes the
/// totals. If the ledger gets no further, it still does the rest.
Result<PassReport> run_pass(const Policy& policy, const SlurmConf& conf,
                            const PassOptions& options);

}  // namespace slurmgate
