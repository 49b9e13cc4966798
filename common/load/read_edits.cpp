// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/compile.hpp"
#include "common/load/readers.hpp"

namespace slurmgate {
namespace {

using expr::Expression;
using expr::Kind;
using expr::Type;
using expr::Value;
using yaml::Node;

Names settable_keys(Action action) {
    Names keys;
    for (const auto& field : job_fields()) {
        if (action == Action::add ? static_cast<bool>(field.append)
                                  : static_cast<bool>(field.assign))
            keys.push_back(field.key);
    }
    return keys;
}

const Field* field_for(Action action, const std::string& key, const Place& place,
                       Diagnostics& diagnostics) {
    const Field* field = find_settable(key);
    const Field* readable = find_named(job_fields(), yaml::normal_key(key));
    if (field != nullptr && (action != Action::add || field->append)) return field;
    if (field != nullptr) {
        diagnostics.error(place,
                          fmt::format("'{}' holds one value, so nothing can be added to it", key),
                          "'add' takes " + join(settable_keys(action)));
    } else if (readable != nullptr && !readable->assign) {
        diagnostics.error(place, fmt::format("'{}' can be read but not set", key));
    } else {
        diagnostics.error(
            place, fmt::format("a job has no option '{}'", key),
            did_you_mean(readable != nullptr ? readable->key : key, settable_keys(action)));
    }
    return nullptr;
}

Value parse_or_throw(Kind kind, const std::string& text, const TimeZone& zone) {
    auto value = expr::parse_value(kind, text, zone);
    if (!value) throw expr::EvaluationError(value.error());
    return *std::move(value);
}

Value converted(const Value& value, Kind kind, const TimeZone& zone) {
    if (value.checked().kind() == kind) return value;
    return parse_or_throw(kind, to_text(value, zone, ","), zone);
}

bool can_convert(const Type& from, const Field& field) {
    if (from.is(Kind::text) || from.is(Kind::nothing) || common_type(from, field.type)) return true;
    return field.type.is(Kind::text);
}

// A YAML list stands for its items joined by commas.
std::optional<Expression> read_value(const Node& node, const expr::Scope& scope,
                                     Diagnostics& diagnostics) {
    if (!node.is_list()) return compile_template(node, expr::value_style, scope, diagnostics);
    std::vector<Expression> items;
    for (const auto& item : node.items) {
        const auto text = compile_template(item, {",", false}, scope, diagnostics);
        if (!text) return std::nullopt;
        items.push_back(*text);
    }
    if (std::all_of(items.begin(), items.end(), [](const auto& item) { return item.known(); })) {
        Strings texts;
        for (const auto& item : items) texts.push_back(item.known()->text());
        return Expression::constant(Kind::text, Value(join(texts, ",")));
    }
    return Expression(Kind::text, items, [items](expr::Frame& frame) {
        Strings texts;
        for (const auto& item : items) texts.push_back(item(frame).text());
        return Value(join(texts, ","));
    });
}

std::optional<Expression> value_for(const Field& field, const Node& node, const expr::Scope& scope,
                                    Diagnostics& diagnostics) {
    const auto value = read_value(node, scope, diagnostics);
    if (!value) return std::nullopt;
    if (!can_convert(value->type(), field)) {
        diagnostics.error(node.place, fmt::format("'{}' takes {}, not {}", field.key,
                                                  field.type.name(), value->type().name()));
        return std::nullopt;
    }
    if (value->known() == nullptr) {
        return Expression(field.accepts, {*value},
                          [value = *value, kind = field.accepts](expr::Frame& frame) {
                              return converted(value(frame), kind, frame.zone());
                          });
    }
    try {
        Value literal = converted(*value->known(), field.accepts, scope.zone());
        Job trial;
        field.assign(trial, literal);
        return Expression::constant(field.accepts, std::move(literal));
    } catch (const expr::EvaluationError& error) {
        const bool like_expression = node.text.find("job.") != std::string::npos ||
                                     node.text.find("data.") != std::string::npos;
        diagnostics.error(
            node.place, error.what(),
            like_expression ? fmt::format("for an expression, write $({})", node.text) : "");
        return std::nullopt;
    }
}

}  // namespace

std::vector<RuleEdit> read_edits(Action action, const Node* node, const expr::Scope& scope,
                                 Diagnostics& diagnostics) {
    std::vector<RuleEdit> edits;
    if (action == Action::unset) {
        for (const auto& key : scalars_of(node, diagnostics)) {
            if (const Field* field = field_for(action, key.text, key.place, diagnostics))
                edits.push_back({action, field});
        }
        return edits;
    }
    for (const auto& entry : entries_of(node, diagnostics)) {
        const Field* field = field_for(action, entry.name, entry.place, diagnostics);
        if (field == nullptr) continue;
        if (std::any_of(edits.begin(), edits.end(),
                        [&](const RuleEdit& edit) { return edit.field == field; })) {
            diagnostics.error(entry.place, fmt::format("duplicate key '{}'", entry.name));
        }
        if (auto value = value_for(*field, entry.value, scope, diagnostics))
            edits.push_back({action, field, std::move(value)});
    }
    return edits;
}

}  // namespace slurmgate
