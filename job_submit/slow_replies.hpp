// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>

namespace slurmgate {

/// Replies that take too long for a hook, which holds Slurm's locks. Another thread makes them, one
/// at a time, while the client asks again and again.
class SlowReplies {
  public:
    static constexpr std::chrono::milliseconds poll_period{100};

    /// Nullopt until it is made. `make` must own what it uses.
    std::optional<std::string> fetch(uid_t caller, const std::string& query,
                                     std::function<std::string()> make);
    /// Makes those that are waiting.
    void work();

  private:
    using Clock = std::chrono::steady_clock;
    struct Order {
        uid_t caller = 0;
        std::string query;
        std::function<std::string()> make;
        Clock::time_point last_asked;
        std::optional<std::string> reply;
    };

    std::mutex mutex_;
    std::list<Order> orders_;
};

}  // namespace slurmgate
