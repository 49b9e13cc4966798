// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/value.hpp"

#include <cmath>
#include <limits>

#include "common/yaml/section.hpp"

namespace slurmgate::expr {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Far beyond any real amount, and safe to convert to an integer or a date.
constexpr double farthest_second = 1e11;
constexpr double largest_mebibytes = 1e15;

template <class T>
Result<Value> as_value(Result<T> parsed) {
    if (!parsed) return tl::make_unexpected(parsed.error());
    return Value(*std::move(parsed));
}

template <class T>
int order(const T& left, const T& right) {
    return left < right ? -1 : static_cast<int>(right < left);
}

}  // namespace

Value::Value(Duration duration)
    : Value(Kind::duration,
            duration.is_unlimited() ? infinity : static_cast<double>(duration.seconds().count())) {}

Value::Value(Instant instant)
    : Value(Kind::instant, static_cast<double>(instant.time_since_epoch().count())) {}

Value::Value(std::vector<Value> items)
    : kind_(Kind::list), payload_(std::make_shared<const List>(List{std::move(items)})) {}

Value::Value(const Names& names) : Value(std::vector<Value>(names.begin(), names.end())) {}

Value::Value(Table table)
    : kind_(Kind::table), payload_(std::make_shared<const Table>(std::move(table))) {}

Value Value::record(const void* object) {
    Value value;
    value.kind_ = Kind::record;
    value.present_ = object != nullptr;
    value.payload_ = object;
    return value;
}

Value Value::indexed_list(std::vector<Value> items) {
    constexpr std::size_t shortest_indexed = 16;
    List list{std::move(items)};
    const auto is_text = [](const Value& item) { return item.kind() == Kind::text; };
    if (list.items.size() >= shortest_indexed && std::ranges::all_of(list.items, is_text)) {
        for (const auto& item : list.items) list.index.insert(item.text());
    }
    Value value;
    value.kind_ = Kind::list;
    value.payload_ = std::make_shared<const List>(std::move(list));
    return value;
}

Value Value::absent(Kind kind) {
    switch (kind) {
        case Kind::text: return Value(std::string()).as_default();
        case Kind::list: {
            static const Value empty = Value(std::vector<Value>()).as_default();
            return empty;
        }
        case Kind::table: return Value(Table()).as_default();
        case Kind::record: return record(nullptr);
        case Kind::nothing: return missing("an empty list has no items");
        default: return Value(kind, 0).as_default();
    }
}

Value Value::missing(std::string reason) {
    Value value;
    value.present_ = false;
    value.payload_ = std::move(reason);
    return value;
}

Value Value::as_default() && {
    present_ = false;
    return std::move(*this);
}

// A wrong type at run time has one cause: a key of `data` that is blank in every row, which the
// checker accepts as any type.
void Value::fail() const {
    throw EvaluationError(is_missing() ? std::get<std::string>(payload_)
                                       : "a key of 'data' that is used here has no value");
}

Duration Value::duration() const {
    if (amount() > farthest_second) return Duration::unlimited();
    return Duration(std::chrono::seconds(std::llround(std::max(amount(), -farthest_second))));
}

Size Value::size() const {
    return {static_cast<std::uint64_t>(std::ceil(std::clamp(amount(), 0.0, largest_mebibytes)))};
}

Instant Value::instant() const {
    return Instant(std::chrono::seconds(std::llround(std::clamp(amount(), 0.0, farthest_second))));
}

const std::vector<Value>& Value::items() const { return list().items; }

Names Value::names() const {
    Names names;
    for (const auto& item : items()) names.push_back(item.text());
    return names;
}

int compare(const Value& left, const Value& right) {
    switch (left.checked().kind()) {
        case Kind::text: return order(left.text().compare(right.text()), 0);
        case Kind::table: return &left.table() == &right.table() ? 0 : 1;
        case Kind::record: return left.object<void>() == right.object<void>() ? 0 : 1;
        case Kind::list: break;
        default: return order(left.amount(), right.amount());
    }
    const auto& first = left.items();
    const auto& second = right.items();
    for (std::size_t at = 0; at < first.size() && at < second.size(); ++at) {
        if (const int result = compare(first[at], second[at])) return result;
    }
    return order(first.size(), second.size());
}

std::size_t weight(const Value& value) {
    constexpr std::size_t bytes_per_step = 16;
    if (value.kind() == Kind::text) return 1 + value.text().size() / bytes_per_step;
    std::size_t total = 1;
    if (value.kind() == Kind::list) {
        for (const auto& item : value.items()) total += weight(item);
    }
    return total;
}

std::string to_text(const Value& value, const TimeZone& zone, std::string_view separator) {
    switch (value.checked().kind()) {
        case Kind::boolean: return value.flag() ? "true" : "false";
        case Kind::number: return number_text(value.amount());
        case Kind::duration:
            return value.amount() < -farthest_second ? "-unlimited"
                                                     : slurmgate::to_text(value.duration());
        case Kind::size: return slurmgate::to_text(value.size());
        case Kind::instant: return zone.to_text(value.instant());
        case Kind::text: return value.text();
        case Kind::list: break;
        default: return {};
    }
    Strings pieces;
    for (const auto& item : value.items()) pieces.push_back(to_text(item, zone, separator));
    return join(pieces, separator);
}

Json to_json(const Value& value) {
    if (value.kind() == Kind::boolean) return value.flag();
    if (value.kind() == Kind::text) return value.text();
    if (value.kind() != Kind::list) {
        return std::isinf(value.amount()) ? Json("unlimited") : Json(value.amount());
    }
    Json array = Json::array();
    for (const auto& item : value.items()) array.push(to_json(item));
    return array;
}

Result<Value> parse_value(Kind kind, const std::string& text, const TimeZone& zone) {
    switch (kind) {
        case Kind::boolean: return as_value(yaml::parse_flag(text));
        case Kind::duration: return as_value(parse_duration(text));
        case Kind::size: return as_value(parse_size(text));
        case Kind::instant: return as_value(zone.parse(text));
        case Kind::list: return Value(split(text));
        case Kind::number: break;
        default: return Value(text);
    }
    return as_value(yaml::parse_number(text));
}

}  // namespace slurmgate::expr
