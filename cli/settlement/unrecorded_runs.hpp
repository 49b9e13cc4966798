// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <map>

#include "common/ledger/ledger.hpp"

namespace slurmgate {

/// Once a job has shrunk, older releases give slurmdbd no record of its runs after a requeue. So
/// each pass notes such runs in the ledger, and the next one sees whether they have ended.
class UnrecordedRuns {
  public:
    explicit UnrecordedRuns(Ledger& ledger);

    /// The job's noted run, if another has followed it.
    std::optional<SettledRun> ended_before(const slurm_job_info_t& info,
                                           const Layout* layout) const;
    /// In place of the old notes, once the runs that have ended are in the ledger.
    void remember(const job_info_msg_t& jobs, Instant listed);

  private:
    Ledger& ledger_;
    std::map<std::uint32_t, Json> by_job_;
};

}  // namespace slurmgate
