// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/lexer.hpp"
#include "common/expr/syntax.hpp"

namespace slurmgate::expr {
namespace {

using Form = Syntax::Form;

enum Precedence { none, logical_or, logical_and, negation, comparison, sum, factor, sign };

Precedence precedence_of(const Token& token) {
    if (token.is("or")) return logical_or;
    if (token.is("and")) return logical_and;
    if (token.is("+") || token.is("-")) return sum;
    if (token.is("*") || token.is("/") || token.is("%")) return factor;
    for (const auto* symbol : {"==", "!=", "<", "<=", ">", ">=", "in", "not"}) {
        if (token.is(symbol)) return comparison;
    }
    return none;
}

// A Pratt parser.
class Parser {
  public:
    Parser(std::string_view text, std::size_t offset) : text_(text), start_(offset), end_(offset) {
        next_ = read_token(text_, offset);
    }

    Syntax parse(Precedence above = none) {
        if (++nesting_ > max_expression_depth) throw too_deep(next_.span);
        Syntax left = prefixed();
        for (bool compared = false; precedence_of(next_) > above;) {
            const Precedence precedence = precedence_of(next_);
            if (compared && precedence == comparison) {
                throw Mistake{next_.span, "comparisons cannot be chained", "join them with 'and'"};
            }
            compared = precedence == comparison;
            left = infix(std::move(left), precedence);
        }
        --nesting_;
        return left;
    }

    const Token& next() const { return next_; }

    Mistake expected(std::string_view what) const {
        if (next_.form == Token::Form::end) {
            return {next_.span, fmt::format("expected {}, but the expression ends", what)};
        }
        const bool has_wrong_case = contains(Names{"and", "or", "not", "in"}, lower(next_.text)) &&
                                    next_.form == Token::Form::name;
        return {next_.span, fmt::format("expected {}, found '{}'", what, next_.text),
                has_wrong_case ? fmt::format("write '{}'", lower(next_.text)) : ""};
    }

  private:
    Token take() {
        end_ = next_.span.offset + next_.span.length;
        if (end_ - start_ > max_expression_length) {
            throw Mistake{{start_, 1},
                          fmt::format("this is over the expression length limit of {} characters",
                                      max_expression_length),
                          "move long lists to 'data'"};
        }
        return std::exchange(next_, read_token(text_, end_));
    }

    bool take_if(std::string_view symbol) {
        if (!next_.is(symbol)) return false;
        take();
        return true;
    }

    void expect(std::string_view symbol) {
        if (!take_if(symbol)) throw expected(fmt::format("'{}'", symbol));
    }

    // A node that reaches from `start` to the last token taken.
    Syntax make(Form form, std::size_t start, const Token& name,
                std::vector<Syntax> operands) const {
        Syntax node{form,      {start, end_ - start}, std::string(name.text),
                    name.span, name.literal,          std::move(operands)};
        for (const auto& operand : node.operands)
            node.depth = std::max(node.depth, operand.depth + 1);
        if (node.depth > max_expression_depth) throw too_deep(node.span);
        return node;
    }

    static std::vector<Syntax> just(Syntax operand) {
        std::vector<Syntax> operands;
        operands.push_back(std::move(operand));
        return operands;
    }

    std::vector<Syntax> items_until(std::string_view closer, std::vector<Syntax> items = {}) {
        while (!take_if(closer)) {
            items.push_back(parse());
            if (!take_if(",") && !next_.is(closer))
                throw expected(fmt::format("',' or '{}'", closer));
        }
        return items;
    }

    Syntax infix(Syntax left, Precedence precedence) {
        Token symbol = take();
        if (symbol.is("not")) {
            expect("in");
            symbol.text = "not in";
        }
        const auto start = left.span.offset;
        // A long chain of `and` or `or` stays one level deep.
        const bool extends =
            precedence <= logical_and && left.form == Form::operation && left.name == symbol.text;
        auto operands = extends ? std::move(left.operands) : just(std::move(left));
        operands.push_back(parse(precedence));
        return make(Form::operation, start, symbol, std::move(operands));
    }

    Syntax prefixed() {
        if (next_.is("not") || next_.is("-")) {
            const Token symbol = take();
            auto operand = just(parse(symbol.is("not") ? logical_and : factor));
            return make(Form::operation, symbol.span.offset, symbol, std::move(operand));
        }
        Syntax value = primary();
        while (next_.is(".") || next_.is("[")) value = suffixed(std::move(value));
        return value;
    }

    Syntax suffixed(Syntax value) {
        const auto start = value.span.offset;
        auto operands = just(std::move(value));
        if (const Token opener = take(); opener.is("[")) {
            operands.push_back(parse());
            expect("]");
            return make(Form::index, start, opener, std::move(operands));
        }
        if (next_.form != Token::Form::name) throw expected("a name after '.'");
        const Token name = take();
        if (!take_if("(")) return make(Form::member, start, name, std::move(operands));
        return make(Form::call, start, name, items_until(")", std::move(operands)));
    }

    Syntax primary() {
        if (next_.form != Token::Form::literal && next_.form != Token::Form::name &&
            !next_.is("(") && !next_.is("[")) {
            throw expected("a value");
        }
        const Token token = take();
        const auto start = token.span.offset;
        if (token.form == Token::Form::literal) return make(Form::literal, start, token, {});
        if (token.is("[")) return make(Form::list, start, token, items_until("]"));
        if (token.is("(")) {
            Syntax inner = parse();
            expect(")");
            inner.span = {start, end_ - start};
            return inner;
        }
        if (take_if("(")) return make(Form::call, start, token, items_until(")"));
        return make(Form::name, start, token, {});
    }

    std::string_view text_;
    std::size_t start_;
    std::size_t end_;
    std::size_t nesting_ = 0;
    Token next_;
};

}  // namespace

Mistake too_deep(Span span) {
    return {span, fmt::format("this is over the expression depth limit of {} levels",
                              max_expression_depth)};
}

Syntax parse_expression(std::string_view text) {
    Parser parser(text, 0);
    Syntax syntax = parser.parse();
    if (parser.next().form != Token::Form::end) throw parser.expected("an operator");
    return syntax;
}

Syntax parse_until_parenthesis(std::string_view text, std::size_t& offset) {
    Parser parser(text, offset);
    Syntax syntax = parser.parse();
    if (!parser.next().is(")")) throw parser.expected("')'");
    offset = parser.next().span.offset + 1;
    return syntax;
}

}  // namespace slurmgate::expr
