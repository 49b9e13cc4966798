// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "common/expr/expression.hpp"
#include "common/job/placed_size.hpp"
#include "common/policy/condition_summary.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// How a run can end.
inline const Names run_states{"COMPLETED",     "CANCELLED", "FAILED",    "TIMEOUT",
                              "NODE_FAIL",     "PREEMPTED", "BOOT_FAIL", "DEADLINE",
                              "OUT_OF_MEMORY", "REQUEUED",  "RESIZING"};

/// One run of one job or array task, past or possible: all that a price may depend on.
struct Run {
    std::string partition;
    std::string qos;
    std::string account;
    std::string user;
    std::string reservation;
    /// As sacct spells it.
    std::string state;
    Count nodes = 0;
    Amounts total;
    /// In nodes.
    double node_share = 0;
    double hours = 0;
    Instant start;
};

/// By currency.
using Cost = std::map<std::string, double>;

struct Price {
    std::vector<expr::Expression> when;
    expr::Expression cost;
    Place place;
    /// Those in `when` and `cost`.
    std::vector<Comparison> comparisons;
};

struct Currency {
    std::string name;
    std::vector<Price> prices;
};

/// The bits of `expr::Inputs` for the parts of a run that take work to find.
enum class RunInput { user, state, gpus, gres, node_share };

/// The policy's own currencies.
struct PriceList {
    std::vector<Currency> currencies;
    std::size_t slot_count = 0;
    expr::Inputs inputs;

    bool reads(RunInput input) const { return inputs.test(static_cast<std::size_t>(input)); }
};

/// Defines `run`, for the expressions of a `PriceList`.
void define_run(expr::Scope& scope);

/// The standard currencies, then the policy's own.
Names currencies_of(const Policy& policy);

/// Gives the quote and the charge alike. Throws `expr::EvaluationError` if a price fails.
double price_of(const Policy& policy, const std::string& currency, const Run& run);

}  // namespace slurmgate
