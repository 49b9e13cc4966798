// SPDX-License-Identifier: GPL-2.0-or-later
// What a `when` says in so many words. The cross-checks reason about this, and never run a rule.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/diagnostic.hpp"
#include "common/expr/expression.hpp"

namespace slurmgate {

/// `job.FIELD` compared with something, turned so that the field is on the left.
struct Comparison {
    std::string field;
    /// `<`, `<=`, `>` or `>=`; `==` also stands for a look-up in a list.
    std::string symbol;
    /// Known at load.
    std::optional<expr::Value> constant;
    Place place;

    bool is_ordering() const { return symbol.starts_with('<') || symbol.starts_with('>'); }
};

/// One of the parts, joined by `and`, that must all hold.
struct Term {
    /// The same however the term is spaced, quoted and bracketed.
    std::string spelling;
    /// Its value, if it is made of literals alone.
    std::optional<bool> fixed;
    /// Set if the whole term is an ordering of a field and a constant amount.
    std::optional<Comparison> threshold;
};

struct ConditionSummary {
    std::vector<Term> terms;
    /// At any depth. A list of literals gives one for each item.
    std::vector<Comparison> comparisons;
};

}  // namespace slurmgate
