// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <atomic>
#include <mutex>

#include "common/decide/decide.hpp"
#include "common/explain/plugin_counts.hpp"

namespace slurmgate {

/// Counts for `slurmgate metrics`. Any number of hooks may call it at once.
class Counters {
  public:
    enum class Event { submit, update };

    void count(Event event, bool is_audit, const Decision& decision);
    void count_hook(std::chrono::nanoseconds time);

    PluginCounts counts() const;

  private:
    // What every request adds to takes no lock.
    std::array<std::array<std::atomic<Count>, 2>, 2> accepted_{};
    std::array<std::atomic<Count>, PluginCounts::hook_time_bounds.size() + 1> hook_calls_{};
    std::atomic<std::chrono::nanoseconds::rep> hook_time_ = 0;

    mutable std::mutex mutex_;
    PluginCounts by_rule_;
};

}  // namespace slurmgate
