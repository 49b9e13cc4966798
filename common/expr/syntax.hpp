// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/expr/value.hpp"

namespace slurmgate::expr {

constexpr std::size_t max_expression_length = 16'384;
/// Counted through the `let` names that an expression uses, since it bounds the stack.
constexpr std::size_t max_expression_depth = 128;

/// A stretch of an expression's text.
struct Span {
    std::size_t offset = 0;
    std::size_t length = 0;
};

/// Thrown by the parser and the checker; `compile` turns it into a diagnostic.
struct Mistake {
    Span span;
    std::string message;
    std::string help;
};

struct Syntax {
    /// `a.f(b)` is the call `f(a, b)`, and an operator is a call with its symbol as the name.
    enum class Form : char { literal, name, member, index, call, operation, list };

    Form form = Form::literal;
    Span span;
    std::string name;
    Span name_span;
    Value literal;
    std::vector<Syntax> operands;
    std::size_t depth = 1;
};

Syntax parse_expression(std::string_view text);
/// Parses from `offset` to the matching ')', and moves `offset` past it.
Syntax parse_until_parenthesis(std::string_view text, std::size_t& offset);

bool is_identifier(std::string_view word);
Mistake too_deep(Span span);

}  // namespace slurmgate::expr
