// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/result.hpp"

namespace slurmgate {

using Instant = std::chrono::sys_seconds;

Instant current_instant();

inline std::int64_t unix_seconds(Instant instant) { return instant.time_since_epoch().count(); }
inline Instant instant_of(std::int64_t unix_seconds) {
    return Instant(std::chrono::seconds(unix_seconds));
}

/// Reads and writes wall-clock times without touching the process's TZ, which is slurmctld's.
class TimeZone {
  public:
    /// The machine's zone.
    TimeZone() = default;
    static Result<TimeZone> named(const std::string& name);

    /// `2025-08-18`, or with `21:00[:00]` after a space or `T`; then optionally `Z` or `+02:00`.
    /// A local time that a clock change skips or repeats is refused.
    Result<Instant> parse(std::string_view text) const;
    /// `2025-08-18 21:00 CEST`.
    std::string to_text(Instant instant) const;
    /// What the zone's clocks show.
    std::chrono::local_seconds wall_clock(Instant instant) const;
    /// When they first show that time, or skip it.
    Instant instant_at(std::chrono::local_seconds clock) const;
    /// The same time of day so many months on, on the month's last day if it is shorter.
    Instant months_after(Instant instant, int months) const;
    /// For `named`; "" for the machine's zone.
    std::string name() const;

  private:
    struct Rules;

    const Rules& rules() const;

    std::shared_ptr<const Rules> rules_;
};

}  // namespace slurmgate
