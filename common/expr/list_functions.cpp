// SPDX-License-Identifier: GPL-2.0-or-later
#include <cmath>
#include <numeric>

#include "common/expr/checker.hpp"

namespace slurmgate::expr {
namespace {

using Items = const std::vector<Value>&;

// The `x, body` of `list.filter(x, body)` and its like.
struct Lambda {
    std::size_t slot;
    Expression body;

    Value operator()(Frame& frame, const Value& item) const {
        frame.slot(slot) = item;
        return body(frame);
    }
};

const Type& item_type(const Call& call) { return *call.first.type().item(); }

Lambda lambda_of(const Call& call, std::optional<Kind> result = std::nullopt) {
    const Syntax& variable = call.syntax.operands[1];
    if (variable.form != Syntax::Form::name) {
        throw call.mistake(1, "expected a name for the item",
                           fmt::format("write list.{}(x, ...)", call.syntax.name));
    }
    Scope scope = call.scope.inner();
    const auto slot = scope.define_variable(lower(variable.name), item_type(call));
    const Syntax& body = call.syntax.operands[2];
    return {slot, result ? check_as(*result, body, scope) : check(body, scope)};
}

template <class Apply>
Expression on_items(const Call& call, Type result, std::vector<Expression> parts, Apply apply) {
    parts.push_back(call.first);
    return {std::move(result), parts, [list = call.first, apply](Frame& frame) {
                const Value whole = list(frame);
                return Value(apply(frame, whole.items()));
            }};
}

Expression filter(const Call& call) {
    const Lambda keeps = lambda_of(call, Kind::boolean);
    return on_items(call, call.first.type(), {keeps.body}, [keeps](Frame& frame, Items items) {
        std::vector<Value> kept;
        for (const auto& item : items) {
            if (!keeps(frame, item).flag()) continue;
            frame.spend(weight(item));
            kept.push_back(item);
        }
        return kept;
    });
}

std::vector<Value> apply_to_all(const Lambda& lambda, Frame& frame, Items items) {
    std::vector<Value> results;
    for (const auto& item : items) {
        results.push_back(lambda(frame, item).checked());
        frame.spend(weight(results.back()));
    }
    return results;
}

Expression map(const Call& call) {
    const Lambda lambda = lambda_of(call);
    return on_items(
        call, Type::list_of(lambda.body.type()), {lambda.body},
        [lambda](Frame& frame, Items items) { return apply_to_all(lambda, frame, items); });
}

Expression quantify(const Call& call) {
    const Lambda holds = lambda_of(call, Kind::boolean);
    const bool decisive = call.syntax.name == "exists";
    return on_items(call, Kind::boolean, {holds.body},
                    [holds, decisive](Frame& frame, Items items) {
                        for (const auto& item : items) {
                            if (holds(frame, item).flag() == decisive) return decisive;
                        }
                        return !decisive;
                    });
}

Expression find(const Call& call) {
    const Lambda holds = lambda_of(call, Kind::boolean);
    const Kind kind = item_type(call).kind();
    return on_items(call, item_type(call), {holds.body}, [holds, kind](Frame& frame, Items items) {
        for (const auto& item : items) {
            if (holds(frame, item).flag()) return item;
        }
        return Value::absent(kind);
    });
}

Expression sort_by(const Call& call) {
    const Lambda key = lambda_of(call);
    if (!key.body.type().is_plain()) {
        throw call.mistake(2, fmt::format("cannot sort by {}", key.body.type().name()));
    }
    return on_items(call, call.first.type(), {key.body}, [key](Frame& frame, Items items) {
        const auto keys = apply_to_all(key, frame, items);
        std::vector<std::size_t> order(items.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
            frame.spend(weight(keys[left]));
            return compare(keys[left], keys[right]) < 0;
        });
        std::vector<Value> sorted;
        for (const auto index : order) {
            frame.spend(weight(items[index]));
            sorted.push_back(items[index]);
        }
        return sorted;
    });
}

Expression first(const Call& call) {
    return on_items(call, item_type(call), {},
                    [kind = item_type(call).kind()](Frame&, Items items) {
                        return items.empty() ? Value::absent(kind) : items.front();
                    });
}

void require_items(const Call& call, bool suitable) {
    if (suitable || item_type(call).is(Kind::nothing)) return;
    throw call.mistake(
        0, fmt::format("'{}' does not apply to {}", call.syntax.name, call.first.type().name()),
        "pick a field first, with map(x, x.field)");
}

Expression extreme_item(const Call& call) {
    require_items(call, item_type(call).is_plain());
    const int better = call.syntax.name == "min" ? -1 : 1;
    return on_items(call, item_type(call), {},
                    [kind = item_type(call).kind(), better](Frame& frame, Items items) {
                        const Value* best = nullptr;
                        for (const auto& item : items) {
                            frame.spend(weight(item));
                            if (best == nullptr || compare(item, *best) == better) best = &item;
                        }
                        return best != nullptr ? *best : Value::absent(kind);
                    });
}

Expression sum_of_items(const Call& call) {
    require_items(call, item_type(call).is_amount());
    const Kind kind = item_type(call).is_amount() ? item_type(call).kind() : Kind::number;
    return on_items(call, kind, {}, [kind](Frame& frame, Items items) {
        frame.spend(items.size());
        double total = 0;
        for (const auto& item : items) total += item.amount();
        return Value(kind, std::isnan(total) ? 0 : total);
    });
}

Expression join_items(const Call& call) {
    require_items(call, item_type(call).is_plain());
    const Expression separator = call.count() == 2 ? call.operand_as(Kind::text, 1)
                                                   : Expression::constant(Kind::text, Value(","));
    return on_items(call, Kind::text, {separator}, [separator](Frame& frame, Items items) {
        const Value between = separator(frame);
        Strings pieces;
        for (const auto& item : items) {
            frame.spend(weight(item) + weight(between));
            pieces.push_back(to_text(item, frame.zone()));
        }
        return join(pieces, between.text());
    });
}

Expression list_size(const Call& call) {
    return on_items(call, Kind::number, {},
                    [](Frame&, Items items) { return Count{items.size()}; });
}

// Slurm's NAME[:TYPE][:COUNT], where a missing count is 1. In licences it also takes `;` or `|` for
// the comma, `=` for the colon and a space or sign before the count; all are read here, so that
// none hides a request from a rule.
double count_in(const std::string& requests, const std::string& name) {
    double total = 0;
    for (const auto& request : split(replace_all(requests, "=", ":"), ",;|")) {
        if (!(request + ":").starts_with(name + ":")) continue;
        const Names rest = split(std::string_view(request).substr(name.size()), ":");
        std::string_view count = rest.empty() ? std::string_view("1") : trim(rest.back());
        if (count.starts_with('+') || count.starts_with('-')) count.remove_prefix(1);
        total += static_cast<double>(parse_count(count).value_or(1));
    }
    return total;
}

Expression count_of(const Call& call) {
    require_items(call, item_type(call).is(Kind::text));
    const Expression name = call.operand_as(Kind::text, 1);
    return on_items(call, Kind::number, {name}, [name](Frame& frame, Items items) {
        const Value wanted = name(frame);
        double total = 0;
        for (const auto& item : items) {
            frame.spend(weight(item) * weight(wanted));
            total += count_in(item.text(), wanted.text());
        }
        return total;
    });
}

Expression holds_item(const Call& call) {
    return check_membership(call.operand(1), call.first, call.syntax.span);
}

}  // namespace

const std::vector<Function>& list_functions() {
    static const std::vector<Function> functions{
        {"contains", Kind::list, 2, 2, "list.contains(item)", holds_item},
        {"filter", Kind::list, 3, 3, "list.filter(x, condition)", filter},
        {"map", Kind::list, 3, 3, "list.map(x, value)", map},
        {"exists", Kind::list, 3, 3, "list.exists(x, condition)", quantify},
        {"all", Kind::list, 3, 3, "list.all(x, condition)", quantify},
        {"find", Kind::list, 3, 3, "list.find(x, condition)", find},
        {"sort_by", Kind::list, 3, 3, "list.sort_by(x, key)", sort_by},
        {"first", Kind::list, 1, 1, "list.first()", first},
        {"min", Kind::list, 1, 1, "list.min()", extreme_item},
        {"max", Kind::list, 1, 1, "list.max()", extreme_item},
        {"sum", Kind::list, 1, 1, "list.sum()", sum_of_items},
        {"count_of", Kind::list, 2, 2, "list.count_of(name)", count_of},
        {"join", Kind::list, 1, 2, "list.join(separator)", join_items},
        {"size", Kind::list, 1, 1, "list.size()", list_size},
    };
    return functions;
}

}  // namespace slurmgate::expr
