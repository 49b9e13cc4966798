// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>
#include <unordered_map>

#include "common/base/json.hpp"
#include "common/job/usage.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// A job's id, and when that run of it was submitted, requeued or resized.
using RunKey = std::pair<std::uint32_t, Instant>;

/// What Slurm's own counter held when the ledger took a fund over. Earlier runs are not charged.
struct Opening {
    Instant at;
    double amount = 0;
    /// Of a bank: what that counter has lost since.
    double lost = 0;

    bool operator==(const Opening&) const = default;
};
using Openings = std::map<Fund, Opening>;

/// That of the fund, or of its account under a former name; null if there is none. A member's share
/// has that of its budget.
const Opening* opening_of(const Policy& policy, const Openings& openings, const Fund& fund);

/// Of one budget.
struct FundTotal {
    /// By time, and summed between the boundaries of its grants.
    std::vector<Spending> spent;
    /// `spent` also has what jobs that are still running used before this, as it belongs to an
    /// earlier period.
    Instant counted_until;
    /// What the controller's jobs held.
    double held = 0;
};

/// What `settle` publishes to the plugin.
struct Totals {
    static constexpr std::size_t max_bytes = std::size_t{256} * 1024 * 1024;

    /// Differs from one pass to the next.
    std::int64_t serial = 0;
    Settlement settlement;
    /// When the controller's jobs were listed.
    Instant listed;
    std::unordered_map<Fund, FundTotal> funds;
    Openings openings;
    /// The runs of that list that had ended. They are in `funds`.
    std::set<RunKey> settled;

    /// Under one of the account's former names, if it has none under its own yet; else null.
    const FundTotal* find(const Policy& policy, const Fund& fund) const;
    Usage usage(const Policy& policy, const Fund& budget) const;
    double lost(const Fund& bank) const;

    std::string to_text() const;
    static Result<Totals> parse(std::string_view text);
};

/// An object, to which the caller adds the fund's figures.
Json fund_to_json(const Fund& fund);
Fund fund_in(const Json& object);

/// `until`, `behind_seconds` and `problem`.
Json settlement_to_json(const Settlement& settlement, Instant now);
std::optional<Settlement> settlement_in(const Json& object);
/// How far behind it is and why, or "" if it is as recent as the timer keeps it.
std::string describe_lag(const Settlement& settlement, Instant now);

Json spending_to_json(const std::vector<Spending>& spent);
std::vector<Spending> spending_in(const Json& list);
Json seconds_or_null(const std::optional<Instant>& instant);
Instant instant_in(const Json& seconds);

}  // namespace slurmgate
