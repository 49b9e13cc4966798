// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/json.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate::expr {

enum class Kind : char {
    /// The items of an empty list, which suit every type.
    nothing,
    boolean,
    number,
    duration,
    size,
    instant,
    text,
    list,
    table,
    /// An object that the caller supplies, such as a job or a partition.
    record,
};

/// An expression that passed its checks met a value that it cannot work with.
struct EvaluationError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct List;
struct Table;

/// Durations, sizes and instants are seconds, MiB and Unix time in a double, so that division is
/// real and overflow saturates; infinity is "unlimited".
class Value {
  public:
    Value() = default;
    explicit Value(bool flag) : kind_(Kind::boolean), payload_(flag ? 1.0 : 0.0) {}
    Value(Kind kind, double amount) : kind_(kind), payload_(amount) {}
    explicit Value(double number) : Value(Kind::number, number) {}
    explicit Value(Count count) : Value(static_cast<double>(count)) {}
    explicit Value(std::int64_t number) : Value(static_cast<double>(number)) {}
    explicit Value(Duration duration);
    explicit Value(Size size) : Value(Kind::size, static_cast<double>(size.mebibytes)) {}
    explicit Value(Instant instant);
    explicit Value(std::string text) : kind_(Kind::text), payload_(std::move(text)) {}
    explicit Value(const char* text) : Value(std::string(text)) {}
    explicit Value(std::vector<Value> items);
    explicit Value(const Names& names);
    explicit Value(Table table);

    /// `object` must outlive the evaluation. Null is an absent record.
    static Value record(const void* object);
    /// A list with a hash index, if it is long and all text. For lists that are searched often.
    static Value indexed_list(std::vector<Value> items);
    /// What an absent value of that kind reads as: false, 0, "" or [].
    static Value absent(Kind kind);
    /// A failed look-up: `has` and `coalesce` take it as absent, and all else fails with `reason`.
    static Value missing(std::string reason);

    Kind kind() const { return kind_; }
    bool is_present() const { return present_; }
    bool is_missing() const { return kind_ == Kind::nothing && payload_.index() != 0; }
    /// This value, marked as a default, so that `has` is false for it.
    Value as_default() &&;

    bool flag() const { return amount() != 0; }
    double amount() const { return get<double>(); }
    Duration duration() const;
    Size size() const;
    Instant instant() const;
    const std::string& text() const { return get<std::string>(); }
    const List& list() const { return *get<std::shared_ptr<const List>>(); }
    const std::vector<Value>& items() const;
    const Table& table() const { return *get<std::shared_ptr<const Table>>(); }
    template <class Object>
    const Object* object() const {
        return static_cast<const Object*>(get<const void*>());
    }
    Names names() const;

    /// Throws if this is a failed look-up.
    const Value& checked() const {
        if (is_missing()) fail();
        return *this;
    }

  private:
    [[noreturn]] void fail() const;

    template <class T>
    const T& get() const {
        const T* held = std::get_if<T>(&checked().payload_);
        if (held == nullptr) fail();
        return *held;
    }

    Kind kind_ = Kind::nothing;
    bool present_ = true;
    std::variant<double, std::string, std::shared_ptr<const List>, std::shared_ptr<const Table>,
                 const void*>
        payload_;
};

struct List {
    std::vector<Value> items;
    /// The texts in `items`, or empty.
    std::unordered_set<std::string> index;
};

struct Table {
    /// In the order of the file.
    Names keys;
    std::unordered_map<std::string, Value> values;
};

/// Below, at or above 0. Lists compare item by item; tables and records are only equal or not.
int compare(const Value& left, const Value& right);
inline bool operator==(const Value& left, const Value& right) { return compare(left, right) == 0; }

/// The work that it takes to copy or compare a value, in evaluation steps.
std::size_t weight(const Value& value);

std::string to_text(const Value& value, const TimeZone& zone, std::string_view separator = ", ");
/// Seconds and MiB; an unlimited amount is the text "unlimited".
Json to_json(const Value& value);
/// Reads a policy's spelling of a value. A list is split at commas, into texts.
Result<Value> parse_value(Kind kind, const std::string& text, const TimeZone& zone);

}  // namespace slurmgate::expr
