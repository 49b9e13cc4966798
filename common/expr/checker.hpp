// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "common/expr/expression.hpp"
#include "common/expr/syntax.hpp"

// What the parts of the type checker share. Each function throws a Mistake.
namespace slurmgate::expr {

Expression check(const Syntax& syntax, const Scope& scope);
void require(Kind kind, const Expression& value, Span span);
/// `check`, for a value that must be of one kind.
Expression check_as(Kind kind, const Syntax& syntax, const Scope& scope);

/// An operation or a call whose first operand has been checked already.
struct Call {
    const Syntax& syntax;
    const Scope& scope;
    Expression first;

    std::size_t count() const { return syntax.operands.size(); }
    Expression operand(std::size_t index) const { return check(syntax.operands[index], scope); }
    Expression operand_as(Kind kind, std::size_t index) const {
        return check_as(kind, syntax.operands[index], scope);
    }
    Mistake mistake(std::size_t index, std::string message, std::string help = {}) const {
        return {syntax.operands[index].span, std::move(message), std::move(help)};
    }
};

struct Function {
    std::string_view name;
    /// What the first operand must be; `nothing` for anything.
    Kind subject;
    /// How many operands it takes, the first included.
    std::size_t fewest;
    std::size_t most;
    std::string_view usage;
    Expression (*build)(const Call&);
};

const std::vector<Function>& general_functions();
const std::vector<Function>& text_functions();
const std::vector<Function>& list_functions();

/// The record of that name in a list such as `cluster.partitions`; nullopt for any other list.
std::optional<Expression> check_named_item(const Expression& list, const Expression& name);
Expression check_operation(const Call& call);
Expression check_membership(const Expression& item, const Expression& collection, Span span);

/// Brings `values` to one type and returns it. The literal 0 passes as a duration or a size, and
/// literal text as an instant.
Type unify(std::vector<Expression>& values, Span span, const Scope& scope);

}  // namespace slurmgate::expr
