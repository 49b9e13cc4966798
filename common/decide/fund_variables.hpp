// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <list>

#include "common/expr/type.hpp"

// What rules read of costs, banks and budgets.
namespace slurmgate {

struct FundRecords {
    /// `job.cost`, of a `Job`.
    const expr::Record& cost;
    /// `account.budget`, of an `Account`.
    const expr::Record& budget;
};

/// Both have a member for each currency. They are kept in `records`.
FundRecords add_fund_records(const Names& currencies, std::list<expr::Record>& records);

/// `account.allocation.bank`, of an `Allocation`.
const expr::Record& bank_record();

}  // namespace slurmgate
