// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/ledger/totals.hpp"

namespace slurmgate {

inline const Names statement_groupings{"user", "job", "month"};

struct StatementRequest {
    /// "" for the account whose budget the user's jobs draw on by default.
    std::string account;
    /// As typed, in the policy's time zone; "" for the current period.
    std::string from;
    std::string until;
    /// One of `statement_groupings`.
    std::string by;
};

/// Who reads a statement.
struct StatementScope {
    /// Only this user's lines are shown; "" for all.
    std::string user;
    std::size_t most_lines = std::numeric_limits<std::size_t>::max();
};

/// The members of `statement --json`. The request must name its account.
Result<Json> make_statement(const Policy& policy, const std::string& ledger_path,
                            const Totals& totals, const StatementRequest& request,
                            const StatementScope& scope, Instant now);

}  // namespace slurmgate
