// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/checker.hpp"

#include "common/base/diagnostic.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate::expr {
namespace {

using Form = Syntax::Form;

std::vector<const Function*> all_functions() {
    std::vector<const Function*> all;
    for (const auto* group : {&text_functions(), &list_functions(), &general_functions()}) {
        for (const auto& function : *group) all.push_back(&function);
    }
    return all;
}

Expression check_call(const Call& call) {
    const Syntax& syntax = call.syntax;
    Names names;
    const Function* nearest = nullptr;
    for (const auto* function : all_functions()) {
        names.emplace_back(function->name);
        if (function->name != syntax.name) continue;
        const bool suits =
            function->subject == Kind::nothing || call.first.type().is(function->subject);
        if (suits && call.count() >= function->fewest && call.count() <= function->most) {
            return function->build(call);
        }
        if (suits || nearest == nullptr) nearest = function;
    }
    if (nearest == nullptr) {
        throw Mistake{
            syntax.name_span,
            syntax.form == Form::member
                ? fmt::format("{} has no field '{}'", call.first.type().name(), syntax.name)
                : fmt::format("there is no function '{}'", syntax.name),
            did_you_mean(syntax.name, names)};
    }
    const bool suits = nearest->subject == Kind::nothing || call.first.type().is(nearest->subject);
    throw Mistake{
        syntax.name_span,
        suits ? fmt::format("'{}' has the wrong number of arguments", syntax.name)
              : fmt::format("'{}' does not apply to {}", syntax.name, call.first.type().name()),
        fmt::format("write {}", nearest->usage)};
}

Expression check_name(const Syntax& syntax, const Scope& scope) {
    const auto* found = scope.find(lower(syntax.name));
    if (found == nullptr) {
        auto guess = did_you_mean(syntax.name, scope.names());
        if (guess.empty() && lower(syntax.name) == "job")
            guess = "here the names are " + join(scope.names());
        throw Mistake{
            syntax.span, fmt::format("unknown name '{}'", syntax.name),
            guess.empty() ? fmt::format("text needs quotes: \"{}\"", syntax.name) : guess};
    }
    if (!*found) throw Mistake{};
    return **found;
}

Expression check_record_member(const Syntax& syntax, const Expression& object) {
    const Record& record = object.type().record();
    const std::string name = lower(syntax.name);
    const Member* member = find_named(record.members, name);
    if (member == nullptr) {
        const auto advice = record.advice.find(name);
        throw Mistake{syntax.name_span,
                      fmt::format("{} has no field '{}'", record.name, syntax.name),
                      advice != record.advice.end() ? advice->second
                                                    : did_you_mean(name, names_of(record.members))};
    }
    const auto read = [object, member](Frame& frame) {
        Value owner = object(frame);
        if (owner.is_missing()) return owner;
        return owner.is_present() ? member->read(frame, owner) : Value::absent(member->type.kind());
    };
    return {member->type, {object}, read, member->inputs};
}

Value cell(const Value& row, const std::string& key, Kind kind) {
    if (row.is_missing()) return row;
    const Table& table = row.table();
    // A blank cell was given the kind of its row's other cells, which may differ from its column's.
    const auto in_column = [kind](const Value& value) {
        return value.is_present() || kind == Kind::nothing ? value : Value::absent(kind);
    };
    if (const auto exact = table.values.find(key); exact != table.values.end())
        return in_column(exact->second);
    for (const auto& spelled : table.keys) {
        if (spelled.size() == key.size() && yaml::normal_key(spelled) == key)
            return in_column(table.values.at(spelled));
    }
    return Value::absent(kind);
}

Expression check_column(const Expression& table, const std::string& key, const Type& type) {
    if (table.known() != nullptr)
        return Expression::constant(type, cell(*table.known(), key, type.kind()));
    return {type, {table}, [table, key, kind = type.kind()](Frame& frame) {
                return cell(table(frame), key, kind);
            }};
}

Expression check_member(const Syntax& syntax, const Scope& scope) {
    const Expression object = check(syntax.operands[0], scope);
    if (object.type().is(Kind::record)) return check_record_member(syntax, object);
    if (object.type().is(Kind::table)) {
        const auto& columns = object.type().columns();
        const auto column = columns.find(lower(syntax.name));
        if (column != columns.end()) return check_column(object, column->first, column->second);
        if (syntax.name != "keys" && syntax.name != "size") {
            Names keys;
            for (const auto& [key, type] : columns) keys.push_back(key);
            throw Mistake{syntax.name_span, fmt::format("this table has no key '{}'", syntax.name),
                          did_you_mean(syntax.name, keys)};
        }
    }
    // `list.size` is `list.size()`.
    return check_call({syntax, scope, object});
}

Value item_at(const Value& list, double position) {
    const auto& items = list.items();
    const double from_start =
        position < 0 ? position + static_cast<double>(items.size()) : position;
    if (from_start < 0 || from_start >= static_cast<double>(items.size())) {
        return Value::missing(
            fmt::format("a list of {} has no item [{}]", items.size(), number_text(position)));
    }
    return items[static_cast<std::size_t>(from_start)];
}

Value value_at(const Value& table, const std::string& key) {
    const auto found = table.table().values.find(key);
    if (found != table.table().values.end()) return found->second;
    return Value::missing(fmt::format("the table has no key '{}'", key));
}

Expression check_index(const Syntax& syntax, const Scope& scope) {
    const Expression object = check(syntax.operands[0], scope);
    const Type& type = object.type();
    if (!type.is(Kind::list) && !type.is(Kind::table)) {
        throw Mistake{syntax.name_span,
                      fmt::format("'[]' takes a list or a table, not {}", type.name())};
    }
    const Expression key = check(syntax.operands[1], scope);
    if (auto named = check_named_item(object, key)) return *named;
    if (type.is(Kind::list)) require(Kind::number, key, syntax.operands[1].span);
    if (!key.type().is(Kind::text) && !key.type().is(Kind::number)) {
        throw Mistake{syntax.operands[1].span,
                      fmt::format("a key is text or a number, not {}", key.type().name())};
    }
    if (type.item() == nullptr) {
        throw Mistake{syntax.name_span,
                      "this table's values differ in type, so '[]' cannot pick one",
                      "write table.key, or give all values one type; quotes make a value text"};
    }
    return {*type.item(), {object, key}, [object, key](Frame& frame) {
                Value from = object(frame);
                if (from.is_missing()) return from;
                if (from.kind() == Kind::list) return item_at(from, key(frame).amount());
                return value_at(from, to_text(key(frame), frame.zone()));
            }};
}

Expression check_list(const Syntax& syntax, const Scope& scope) {
    std::vector<Expression> items;
    for (const auto& operand : syntax.operands) items.push_back(check(operand, scope));
    const Type type = Type::list_of(unify(items, syntax.span, scope));
    if (std::all_of(items.begin(), items.end(), [](const auto& item) {
            return item.known() && item.type().is_plain() && !item.type().is(Kind::list);
        })) {
        std::vector<Value> values;
        for (const auto& item : items) values.push_back(*item.known());
        return Expression::constant(type, Value::indexed_list(std::move(values)));
    }
    return {type, items, [items](Frame& frame) {
                std::vector<Value> values;
                for (const auto& item : items) {
                    values.push_back(item(frame).checked());
                    frame.spend(weight(values.back()));
                }
                return Value(std::move(values));
            }};
}

Expression check_form(const Syntax& syntax, const Scope& scope) {
    switch (syntax.form) {
        case Form::literal: return Expression::constant(syntax.literal.kind(), syntax.literal);
        case Form::name: return check_name(syntax, scope);
        case Form::member: return check_member(syntax, scope);
        case Form::index: return check_index(syntax, scope);
        case Form::list: return check_list(syntax, scope);
        default: break;
    }
    if (syntax.operands.empty()) {
        throw Mistake{syntax.span, fmt::format("'{}' is called with no arguments", syntax.name)};
    }
    const Call call{syntax, scope, check(syntax.operands[0], scope)};
    return syntax.form == Form::call ? check_call(call) : check_operation(call);
}

// Converts a literal to the `wanted` type, where that is unambiguous.
Expression adapted(const Expression& value, const Type& wanted, Span span, const Scope& scope) {
    const Value* literal = value.known();
    if (literal == nullptr || literal->kind() == wanted.kind()) return value;
    if (literal->kind() == Kind::number && wanted.is_amount()) {
        if (literal->amount() == 0) return Expression::constant(wanted, Value(wanted.kind(), 0));
        const auto number = number_text(literal->amount());
        throw Mistake{span, fmt::format("{} is used as {} but has no unit", number, wanted.name()),
                      fmt::format(fmt::runtime(wanted.is(Kind::size) ? "write {0}M or {0}G"
                                                                     : "write {0}m or {0}h"),
                                  number)};
    }
    if (literal->kind() != Kind::text || !wanted.is(Kind::instant)) return value;
    const auto instant = scope.zone().parse(literal->text());
    if (!instant) throw Mistake{span, instant.error()};
    return Expression::constant(wanted, Value(*instant));
}

// Checked apart from the expression's depth, in which a loop variable counts as one level however
// deeply its value is nested.
std::size_t list_depth(const Type& type) {
    std::size_t depth = 0;
    for (const Type* inner = &type; inner != nullptr && inner->is(Kind::list);
         inner = inner->item())
        ++depth;
    return depth;
}

}  // namespace

Expression check(const Syntax& syntax, const Scope& scope) {
    Expression expression = check_form(syntax, scope);
    if (std::max(expression.depth(), list_depth(expression.type())) > max_expression_depth)
        throw too_deep(syntax.span);
    return expression;
}

void require(Kind kind, const Expression& value, Span span) {
    if (value.type().is(kind) || value.type().is(Kind::nothing)) return;
    throw Mistake{
        span,
        fmt::format("expected {}, found {}", kind == Kind::list ? "a list" : Type(kind).name(),
                    value.type().name()),
        kind == Kind::boolean ? "compare it with something, or ask has(...)" : ""};
}

Expression check_as(Kind kind, const Syntax& syntax, const Scope& scope) {
    Expression expression = check(syntax, scope);
    require(kind, expression, syntax.span);
    return expression;
}

std::optional<Expression> check_named_item(const Expression& list, const Expression& name) {
    const Type* item = list.type().is(Kind::list) ? list.type().item() : nullptr;
    if (item == nullptr || !item->is(Kind::record) || !name.type().is(Kind::text))
        return std::nullopt;
    const Member* name_of = find_named(item->record().members, "name");
    if (name_of == nullptr) return std::nullopt;
    return Expression(*item, {list, name}, [=](Frame& frame) {
        const Value records = list(frame);
        const Value wanted = name(frame);
        frame.spend(records.items().size());
        for (const auto& record : records.items()) {
            if (record.is_present() && name_of->read(frame, record) == wanted) return record;
        }
        return Value::missing(
            fmt::format("there is no {} '{}'", list.type().item()->record().name, wanted.text()));
    });
}

static std::string mismatch_help(const Type& left, const Type& right) {
    const auto one_is = [&](Kind kind) { return left.is(kind) != right.is(kind); };
    if (one_is(Kind::list)) return "to look for an item in a list, write: item in list";
    if (one_is(Kind::size) && one_is(Kind::duration)) return "500M is a size, and 500m is minutes";
    if (one_is(Kind::record)) return "pick one of its fields, as in user.name";
    return {};
}

Type unify(std::vector<Expression>& values, Span span, const Scope& scope) {
    const auto has_unit = [](const Expression& value) {
        const Type& type = value.type();
        return type.is(Kind::duration) || type.is(Kind::size) || type.is(Kind::instant);
    };
    const auto model = std::find_if(values.begin(), values.end(), has_unit);
    const Type wanted = model == values.end() ? Type() : model->type();
    Type type;
    for (auto& value : values) {
        value = adapted(value, wanted, span, scope);
        const auto common = common_type(type, value.type());
        if (!common) {
            throw Mistake{
                span, fmt::format("{} and {} do not go together", type.name(), value.type().name()),
                mismatch_help(type, value.type())};
        }
        type = *common;
    }
    return type;
}

}  // namespace slurmgate::expr
