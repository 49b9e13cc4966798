// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/result.hpp"

namespace slurmgate {

using Instant = std::chrono::sys_seconds;

Instant current_instant();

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

  private:
    struct Rules;

    const Rules& rules() const;

    std::shared_ptr<const Rules> rules_;
};

}  // namespace slurmgate
