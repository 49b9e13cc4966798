// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/base/json.hpp"
#include "common/job/facts.hpp"
#include "common/ledger/statement.hpp"

// What banks and budgets hold, as far as the one who asks may know.
namespace slurmgate {

struct Viewer {
    /// They see their own share of a budget.
    std::string name;
    /// PrivateData=usage keeps the budgets of other accounts from them.
    bool is_kept_from_usage = false;
    /// Whether they coordinate that account or are an operator, and so see each member's figures.
    std::function<bool(const std::string&)> oversees = [](const std::string&) { return true; };
};

/// The accounts of the facts' user, and all above them.
Names accounts_drawn_on(const Policy& policy, Facts& facts);

/// A reply that says why there is nothing to see.
Json refusal_to_show(const std::string& reason);

/// Puts the account's present name into the request. Gives the user whose lines the viewer may see,
/// or "" for all.
Result<std::string> choose_statement(const Policy& policy, Facts& facts, const Viewer& viewer,
                                     StatementRequest& request);

struct BalanceRequest {
    /// None stands for the user's own.
    Names accounts;
    bool all = false;
};

/// `balances`, `settlement` and `timezone`; or `refusal`, for an account that is not there to see.
Json balance_report(const Policy& policy, Facts& facts, const BalanceRequest& request,
                    const Viewer& viewer);

/// What another process needs in order to judge jobs as the plugin would.
struct UsageReport {
    struct Entry {
        Usage usage;
        Held held;
        /// Of the current period.
        double granted = 0;
        Instant since;
    };

    std::map<Fund, Entry> funds;
    /// Some budgets are left out.
    bool is_partial = false;
    std::optional<Settlement> settlement;

    static UsageReport of(const Policy& policy, Facts& facts, const Viewer& viewer);
    static UsageReport from_json(const Json& json);
    Json to_json(Instant now) const;
};

}  // namespace slurmgate
