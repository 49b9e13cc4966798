// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/slurm/partitions.hpp"
#include "cli/slurm/queue.hpp"

namespace slurmgate {

/// What Slurm asks of a job's owner and origin, again and again while the job waits.
class PartitionEntry {
  public:
    /// Why the partition takes no job of this user, or "".
    std::string obstacle_for(const std::string& user, const PartitionLine& line) const;
    std::string obstacle_for(const QueuedJob& queued, const PartitionLine& line) const;

  private:
    /// By user. Each takes a look-up.
    mutable std::map<std::string, Result<Names>> groups_;
};

}  // namespace slurmgate
