// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "bridge/facts/accounting.hpp"
#include "cli/slurm/slurm_conf.hpp"
#include "common/ledger/accountant.hpp"

namespace slurmgate {

/// The GrpTRESMins counters of a policy's funds. The ledger takes over that of a budget, and mends
/// that of a bank. Each function says in `notes` what it has done. Throws `FactUnavailable`.
class SlurmCounters {
  public:
    SlurmCounters(const Policy& policy, const slurm_conf_t& configuration)
        : policy_(policy), calculation_period_(configuration.priority_calc_period) {}

    /// Adds an opening for each fund that has a counter and none yet.
    void open(Openings& openings, Instant now, Messages& notes);
    /// Compares each bank's counter with the ledger, and with the jobs that were `running` at
    /// `listed`.
    void find_losses(const Accountant& accountant, const std::vector<SettledRun>& running,
                     Instant listed, Openings& openings, Messages& notes);
    /// Takes the losses off the limits of banks, and with `lifts_budgets` removes those of budgets.
    Result<> set_limits(const SlurmConf& conf, const Openings& openings, bool lifts_budgets,
                        Messages& notes);

  private:
    void read(bool with_budgets);

    const Policy& policy_;
    std::chrono::seconds calculation_period_;
    std::map<Fund, Counter> counters_;
    /// The banks whose loss this pass has changed.
    std::set<Fund> mended_;
};

}  // namespace slurmgate
