// SPDX-License-Identifier: GPL-2.0-or-later
#include <array>
#include <chrono>
#include <cmath>

#include "common/expr/checker.hpp"

namespace slurmgate::expr {
namespace {

constexpr std::size_t any_number = max_expression_length;

std::vector<Expression> operands_from(const Call& call, std::size_t start) {
    std::vector<Expression> operands;
    for (std::size_t index = start; index < call.count(); ++index) {
        operands.push_back(index == 0 ? call.first : call.operand(index));
    }
    return operands;
}

Expression has(const Call& call) {
    const Expression value = call.first;
    return {
        Kind::boolean, {value}, [value](Frame& frame) { return Value(value(frame).is_present()); }};
}

Expression choose(const Call& call) {
    require(Kind::boolean, call.first, call.syntax.operands[0].span);
    auto branches = operands_from(call, 1);
    const Type type = unify(branches, call.syntax.span, call.scope);
    return {
        type, {call.first, branches[0], branches[1]}, [test = call.first, branches](Frame& frame) {
            return branches[test(frame).flag() ? 0 : 1](frame);
        }};
}

Expression coalesce(const Call& call) {
    auto choices = operands_from(call, 0);
    const Type type = unify(choices, call.syntax.span, call.scope);
    return {type, choices, [choices](Frame& frame) {
                Value value;
                for (const auto& choice : choices) {
                    value = choice(frame);
                    if (value.is_present()) break;
                }
                return value;
            }};
}

Expression extreme(const Call& call) {
    auto values = operands_from(call, 0);
    const Type type = unify(values, call.syntax.span, call.scope);
    if (!type.is_amount() && !type.is(Kind::instant)) {
        throw Mistake{call.syntax.span,
                      fmt::format("'{}' does not apply to {}", call.syntax.name, type.name())};
    }
    return {type, values,
            [values, kind = type.kind(), least = call.syntax.name == "min"](Frame& frame) {
                double best = values.front()(frame).amount();
                for (auto value = values.begin() + 1; value != values.end(); ++value) {
                    const double amount = (*value)(frame).amount();
                    best = least ? std::min(best, amount) : std::max(best, amount);
                }
                return Value(kind, best);
            }};
}

Expression rounded(const Call& call) {
    return {Kind::number,
            {call.first},
            [number = call.first, up = call.syntax.name == "ceil"](Frame& frame) {
                const double amount = number(frame).amount();
                return Value(up ? std::ceil(amount) : std::floor(amount));
            }};
}

Expression weekday_of(const Call& call) {
    return {Kind::text, {call.first}, [instant = call.first](Frame& frame) {
                static constexpr std::array names{"sunday",   "monday", "tuesday", "wednesday",
                                                  "thursday", "friday", "saturday"};
                const Value value = instant(frame);
                if (!value.is_present()) return Value::absent(Kind::text);
                const std::chrono::weekday day(std::chrono::floor<std::chrono::days>(
                    frame.zone().wall_clock(value.instant())));
                return Value(std::string(names.at(day.c_encoding())));
            }};
}

Expression hour_of(const Call& call) {
    return {
        Kind::number, {call.first}, [instant = call.first](Frame& frame) {
            const Value value = instant(frame);
            if (!value.is_present()) return Value::absent(Kind::number);
            const auto clock = frame.zone().wall_clock(value.instant());
            const std::chrono::hh_mm_ss time(clock - std::chrono::floor<std::chrono::days>(clock));
            return Value(static_cast<double>(time.hours().count()));
        }};
}

Expression table_keys(const Call& call) {
    return {Type::list_of(Kind::text), {call.first}, [table = call.first](Frame& frame) {
                Value keys(table(frame).table().keys);
                frame.spend(weight(keys));
                return keys;
            }};
}

Expression table_size(const Call& call) {
    return {Kind::number, {call.first}, [table = call.first](Frame& frame) {
                return Value(Count{table(frame).table().keys.size()});
            }};
}

}  // namespace

const std::vector<Function>& general_functions() {
    static const std::vector<Function> functions{
        {"has", Kind::nothing, 1, 1, "has(value)", has},
        {"if", Kind::nothing, 3, 3, "if(condition, a, b)", choose},
        {"coalesce", Kind::nothing, 2, any_number, "coalesce(a, b, ...)", coalesce},
        {"min", Kind::nothing, 2, any_number, "min(a, b, ...) or list.min()", extreme},
        {"max", Kind::nothing, 2, any_number, "max(a, b, ...) or list.max()", extreme},
        {"ceil", Kind::number, 1, 1, "ceil(number), as in ceil(job.time / 1h)", rounded},
        {"floor", Kind::number, 1, 1, "floor(number), as in floor(job.mem / 1G)", rounded},
        {"weekday", Kind::instant, 1, 1, "instant.weekday(), as in cluster.now.weekday()",
         weekday_of},
        {"hour", Kind::instant, 1, 1, "instant.hour(), as in cluster.now.hour()", hour_of},
        {"keys", Kind::table, 1, 1, "table.keys()", table_keys},
        {"size", Kind::table, 1, 1, "table.size()", table_size},
    };
    return functions;
}

}  // namespace slurmgate::expr
