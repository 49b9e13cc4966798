// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <span>
#include <unordered_map>

#include "common/job/usage.hpp"
#include "common/policy/funds.hpp"

namespace slurmgate {

/// Where a fund stands in its current period. A period begins with the first grant, and anew
/// whenever a part of an award ends, or starts after a gap.
struct Standing {
    /// What will be there once a part has ended, if nothing more is spent or carried over.
    struct Later {
        Instant from;
        double amount = 0;
        double overdraft = 0;
    };

    double granted = 0;
    double used = 0;
    /// How far `used` may go beyond `granted`.
    double overdraft = 0;
    /// Each is absent where there is none.
    std::optional<Instant> since;
    std::optional<Instant> ends;
    std::optional<Instant> next_grant;
    /// When its last award ended, if none is current.
    std::optional<Instant> ended;
    /// What will be lost at `ends` if nothing more is spent.
    double lapsing = 0;
    std::vector<Later> later;
    /// Until then, only spending changes it.
    Instant holds_until = Instant::max();

    /// Negative once it is overdrawn.
    double left() const { return granted - used; }
};

/// Of budgets, under one policy and one set of totals.
struct KnownStandings {
    std::unordered_map<Fund, Standing> by_fund;
};

/// Spends what ends first, first. What nothing covers is owed to the next grant of its period.
Standing standing_at(Instant now, const Grants& grants, const std::optional<Overdraft>& overdraft,
                     std::span<const Spending> spent);

/// A member's part of `whole`, in which they have `spent` so much.
Standing share_standing(const Standing& whole, const MemberShare& share,
                        std::span<const Spending> spent);

/// What one job would draw, evenly over its time.
struct ExpectedUse {
    double amount = 0;
    Instant start;
    Duration time;
};

struct Shortfall {
    /// The end of an award, if the fund lacks only what the job would use after it.
    std::optional<Instant> after;
};

/// Nullopt if the fund covers that use beside what other jobs have `committed`.
std::optional<Shortfall> find_shortfall(const Standing& standing, const ExpectedUse& use,
                                        double committed, bool may_overdraw);

}  // namespace slurmgate
