// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "common/job/job.hpp"

namespace slurmgate {

/// Slurm hands the plugin the components of a heterogeneous job one by one, in order and in one
/// thread, and does not say which is the last. This keeps them from one hook to the next.
class HetComponents {
  public:
    /// Takes out the components before this one; none if any of them is missing.
    std::vector<Job> take_before(Count index) {
        const std::lock_guard lock(mutex_);
        auto entry = by_thread_.extract(std::this_thread::get_id());
        if (!entry || entry.mapped().jobs.size() != index) return {};
        return std::move(entry.mapped().jobs);
    }

    void keep(std::vector<Job> jobs) {
        const auto now = Clock::now();
        const std::lock_guard lock(mutex_);
        std::erase_if(by_thread_, [&](const auto& one) { return now - one.second.kept > max_age; });
        by_thread_[std::this_thread::get_id()] = {std::move(jobs), now};
    }

  private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::seconds max_age{10};

    struct Entry {
        std::vector<Job> jobs;
        Clock::time_point kept;
    };

    std::mutex mutex_;
    std::map<std::thread::id, Entry> by_thread_;
};

}  // namespace slurmgate
