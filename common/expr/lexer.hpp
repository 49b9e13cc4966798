// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/expr/syntax.hpp"

namespace slurmgate::expr {

struct Token {
    enum class Form : char { end, literal, name, symbol };

    Form form = Form::end;
    Span span;
    /// As written. Word operators such as `and` are symbols.
    std::string_view text;
    Value literal;

    bool is(std::string_view symbol) const { return form == Form::symbol && text == symbol; }
};

/// The token at or after `offset`.
Token read_token(std::string_view text, std::size_t offset);

}  // namespace slurmgate::expr
