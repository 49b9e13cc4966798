// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/expr/expression.hpp"

namespace slurmgate {

/// Defines `job`, `asked`, `old`, `changed`, `caller`, `user`, `account` and `cluster`. Expressions
/// that use them must be evaluated in a Evaluation.
void define_variables(expr::Scope& scope);

}  // namespace slurmgate
