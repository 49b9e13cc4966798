// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/calendar.hpp"

// What is known of the use of banks and budgets. Amounts are in their currency, such as core-hours.
namespace slurmgate {

/// One currency of a bank or a budget, or of a member's share of a budget.
struct Fund {
    enum class Kind { bank, budget };

    Kind kind = Kind::bank;
    /// Of the account or the QOS. An allocation's bank is that of its partition QOS.
    std::string name;
    std::string currency;
    /// "" for the whole.
    std::string member;

    bool is_budget() const { return kind == Kind::budget; }
    auto operator<=>(const Fund&) const = default;
};

/// What a job will draw on each fund.
using Charges = std::map<Fund, double>;

struct Spending {
    Instant at;
    double amount = 0;
};

struct Usage {
    /// In place of the policy's grants: Slurm's limit of a bank, or what a test assumes.
    std::optional<double> limit;
    /// By time.
    std::vector<Spending> spent;
};

/// What jobs will draw on a fund beyond its `Usage`.
struct Held {
    /// Also for runs that have ended and are not settled yet.
    double running = 0;
    double queued = 0;

    double total() const { return running + queued; }
};

/// Of what is held, where jobs are still on their way into the queue.
enum class Precision {
    /// May cost much less to find.
    upper_bound,
    /// As that, but it misses no change for longer than the queue's length calls for.
    recent,
    /// If all of them arrive.
    exact,
    /// If none does.
    lower_bound,
};

/// How far the ledger has got.
struct Settlement {
    /// Every run that ended before this is charged.
    Instant until;
    /// Why it gets no further, or "".
    std::string problem;
};

}  // namespace slurmgate

template <>
struct std::hash<slurmgate::Fund> {
    std::size_t operator()(const slurmgate::Fund& fund) const noexcept {
        // An account has few currencies, and may have many members.
        const std::hash<std::string> of;
        return of(fund.name) + (fund.member.empty() ? 0 : of(fund.member) * 31) +
               fund.currency.size();
    }
};
