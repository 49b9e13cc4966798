// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>

#include "job_submit/daemon/time_share.hpp"

namespace slurmgate {

/// A query is answered under Slurm's locks, so one user's may take only a twentieth of the time.
class QueryThrottle {
  public:
    using Clock = TimeShare::Clock;

    bool admits(uid_t caller, Clock::time_point now) {
        const std::lock_guard lock(mutex_);
        std::erase_if(shares_, [&](const auto& one) { return one.second.is_unused(now); });
        const auto share = shares_.find(caller);
        return share == shares_.end() || share->second.has_room(now);
    }

    void spend(uid_t caller, Clock::time_point start, Clock::time_point end) {
        const std::lock_guard lock(mutex_);
        shares_.try_emplace(caller, 20, std::chrono::milliseconds(500))
            .first->second.spend(start, end);
    }

  private:
    std::mutex mutex_;
    std::map<uid_t, TimeShare> shares_;
};

}  // namespace slurmgate
