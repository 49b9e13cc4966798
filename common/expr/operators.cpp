// SPDX-License-Identifier: GPL-2.0-or-later
#include <cmath>

#include "common/expr/checker.hpp"

namespace slurmgate::expr {
namespace {

Expression check_logic(const Call& call) {
    require(Kind::boolean, call.first, call.syntax.operands[0].span);
    std::vector<Expression> terms{call.first};
    for (std::size_t index = 1; index < call.count(); ++index) {
        terms.push_back(call.operand_as(Kind::boolean, index));
    }
    if (call.syntax.name == "not") {
        return {Kind::boolean, terms,
                [term = call.first](Frame& frame) { return Value(!term(frame).flag()); }};
    }
    return {Kind::boolean, terms, [terms, decisive = call.syntax.name == "or"](Frame& frame) {
                for (const auto& term : terms) {
                    if (term(frame).flag() == decisive) return Value(decisive);
                }
                return Value(!decisive);
            }};
}

Expression check_comparison(const Call& call) {
    std::vector<Expression> sides{call.first, call.operand(1)};
    const Type type = unify(sides, call.syntax.span, call.scope);
    if (!type.is_plain()) {
        throw Mistake{call.syntax.name_span, fmt::format("{} cannot be compared", type.name()),
                      "compare one of its fields"};
    }
    const std::string& symbol = call.syntax.name;
    const bool if_less = symbol[0] == '<' || symbol == "!=";
    const bool if_more = symbol[0] == '>' || symbol == "!=";
    const bool if_same = symbol.ends_with('=') && symbol != "!=";
    const auto compare_with = [=, first = sides[0]](Frame& frame, const auto& second) {
        const Value left = first(frame);
        if (left.kind() == Kind::list) frame.spend(weight(left));
        const int order = compare(left, second());
        return Value(order == 0 ? if_same : (order < 0 ? if_less : if_more));
    };
    // Most comparisons are with a literal, which needs no copy.
    if (const Value* literal = sides[1].known();
        literal != nullptr && literal->kind() != Kind::text) {
        return {Kind::boolean, sides, [compare_with, right = *literal](Frame& frame) {
                    return compare_with(frame, [&]() -> const Value& { return right; });
                }};
    }
    return {Kind::boolean, sides, [compare_with, second = sides[1]](Frame& frame) {
                return compare_with(frame, [&] { return second(frame); });
            }};
}

// Undefined results, such as "unlimited" minus "unlimited", become 0.
double calculate(char symbol, double left, double right) {
    if ((symbol == '/' || symbol == '%') && right == 0) throw EvaluationError("division by zero");
    double result = 0;
    switch (symbol) {
        case '+': result = left + right; break;
        case '-': result = left - right; break;
        case '*': result = left * right; break;
        case '/': result = left / right; break;
        default: result = std::fmod(left, right);
    }
    return std::isnan(result) ? 0 : result;
}

std::optional<Kind> result_kind(char symbol, const Type& left, const Type& right) {
    const bool additive = symbol == '+' || symbol == '-';
    if (additive && left.is(Kind::instant) && right.is(Kind::duration)) return Kind::instant;
    if (symbol == '+' && left.is(Kind::duration) && right.is(Kind::instant)) return Kind::instant;
    if (symbol == '-' && left.is(Kind::instant) && right.is(Kind::instant)) return Kind::duration;
    if (!left.is_amount() || !right.is_amount()) return std::nullopt;
    if (symbol == '*' && left.is(Kind::number)) return right.kind();
    if ((symbol == '*' || symbol == '/') && right.is(Kind::number)) return left.kind();
    if (symbol == '*' || left.kind() != right.kind()) return std::nullopt;
    return symbol == '/' ? Kind::number : left.kind();
}

Expression check_concatenation(const Call& call, std::vector<Expression> sides) {
    const Type type = unify(sides, call.syntax.span, call.scope);
    return {type, sides, [sides](Frame& frame) {
                const Value left = sides[0](frame);
                const Value right = sides[1](frame);
                frame.spend(weight(left) + weight(right));
                if (left.kind() == Kind::text) return Value(left.text() + right.text());
                auto items = left.items();
                items.insert(items.end(), right.items().begin(), right.items().end());
                return Value(std::move(items));
            }};
}

Expression check_arithmetic(const Call& call) {
    const char symbol = call.syntax.name[0];
    const Expression left = call.first;
    if (call.count() == 1) {
        if (!left.type().is_amount())
            throw call.mistake(0, fmt::format("{} has no negative", left.type().name()));
        return {left.type(), {left}, [left](Frame& frame) {
                    return Value(left.type().kind(), -left(frame).amount());
                }};
    }
    const Expression right = call.operand(1);
    if (symbol == '+' && (left.type().is(Kind::text) || left.type().is(Kind::list))) {
        return check_concatenation(call, {left, right});
    }
    const auto kind = result_kind(symbol, left.type(), right.type());
    if (!kind) {
        throw Mistake{
            call.syntax.name_span,
            fmt::format("'{}' does not work on {} and {}", symbol, left.type().name(),
                        right.type().name()),
            left.type().is_amount() && right.type().is_amount()
                ? "give a number its unit, or divide by a unit to get a number, as in job.time / 1h"
                : ""};
    }
    return {*kind, {left, right}, [left, right, symbol, kind = *kind](Frame& frame) {
                const double first = left(frame).amount();
                return Value(kind, calculate(symbol, first, right(frame).amount()));
            }};
}

bool holds(const Value& collection, const Value& item, Frame& frame) {
    if (collection.kind() == Kind::table) {
        return collection.table().values.contains(to_text(item, frame.zone()));
    }
    const List& list = collection.list();
    if (!list.index.empty()) return list.index.contains(item.text());
    frame.spend(list.items.size() * weight(item));
    return contains(list.items, item.checked());
}

}  // namespace

Expression check_membership(const Expression& item, const Expression& collection, Span span) {
    if (const auto named = check_named_item(collection, item)) {
        return {Kind::boolean, {*named}, [record = *named](Frame& frame) {
                    return Value(record(frame).is_present());
                }};
    }
    const Type& type = collection.type();
    const bool suits = type.is(Kind::table)
                           ? item.type().is(Kind::text) || item.type().is(Kind::number)
                           : type.is(Kind::list) && item.type().is_plain() &&
                                 common_type(*type.item(), item.type());
    if (!suits) {
        std::string help;
        if (type.is(Kind::text)) help = "for a part of a text, write text.contains(part)";
        if (item.type().is(Kind::list))
            help = "for any of several, write list.exists(x, x in other)";
        throw Mistake{
            span, fmt::format("cannot look for {} in {}", item.type().name(), type.name()), help};
    }
    return {Kind::boolean, {item, collection}, [item, collection](Frame& frame) {
                const Value wanted = item(frame);
                return Value(holds(collection(frame), wanted, frame));
            }};
}

Expression check_operation(const Call& call) {
    const std::string& symbol = call.syntax.name;
    if (symbol == "and" || symbol == "or" || symbol == "not") return check_logic(call);
    if (symbol.find_first_of("=<>") != std::string::npos) return check_comparison(call);
    if (!symbol.ends_with("in")) return check_arithmetic(call);
    Expression found = check_membership(call.first, call.operand(1), call.syntax.span);
    if (symbol == "in") return found;
    return {Kind::boolean, {found}, [found](Frame& frame) { return Value(!found(frame).flag()); }};
}

}  // namespace slurmgate::expr
