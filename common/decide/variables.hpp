// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <list>

#include "common/expr/expression.hpp"

namespace slurmgate {

/// Defines `job`, `asked`, `old`, `changed`, `caller`, `user`, `account` and `cluster`. Expressions
/// that use them must be evaluated in a Evaluation. `records` gets their types, and must outlive
/// the expressions.
void define_variables(expr::Scope& scope, const Names& currencies,
                      std::list<expr::Record>& records);

}  // namespace slurmgate
