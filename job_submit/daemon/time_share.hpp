// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <chrono>

namespace slurmgate {

/// Keeps some work to one part in so many of the time, apart from a burst.
class TimeShare {
  public:
    using Clock = std::chrono::steady_clock;

    TimeShare(int parts, Clock::duration burst) : parts_(parts), credit_(burst * parts) {}

    bool has_room(Clock::time_point now) const { return paid_until_ <= now + credit_; }
    bool is_unused(Clock::time_point now) const { return paid_until_ <= now; }
    void spend(Clock::time_point start, Clock::time_point end) {
        paid_until_ = std::max(paid_until_, start) + (end - start) * parts_;
    }

  private:
    int parts_;
    Clock::duration credit_;
    Clock::time_point paid_until_;
};

}  // namespace slurmgate
