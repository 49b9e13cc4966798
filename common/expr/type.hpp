// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/expr/value.hpp"

namespace slurmgate::expr {

class Frame;
struct Record;

/// What an expression reads, as bits whose meaning the caller defines.
using Inputs = std::bitset<192>;

class Type {
  public:
    /// A table's types by key, the keys in their normal form.
    using Columns = std::map<std::string, Type>;

    Type(Kind kind = Kind::nothing) : kind_(kind) {}
    static Type list_of(const Type& item);
    static Type table_of(Columns columns);
    /// `record` must outlive every expression.
    static Type of(const Record& record);

    Kind kind() const { return kind_; }
    bool is(Kind kind) const { return kind_ == kind; }
    bool is_amount() const { return is(Kind::number) || is(Kind::duration) || is(Kind::size); }
    /// Whether values can be ordered and written as text: all but tables and records.
    bool is_plain() const;

    /// A list's items, or a table's values; null for a table whose values differ in type.
    const Type* item() const { return item_.get(); }
    const Columns& columns() const { return *columns_; }
    const Record& record() const { return *record_; }

    /// "a number", "a list of text".
    std::string name() const;

  private:
    Kind kind_;
    std::shared_ptr<const Type> item_;
    std::shared_ptr<const Columns> columns_;
    const Record* record_ = nullptr;
};

/// The type that holds the values of both, if there is one. Tables get the keys of both.
std::optional<Type> common_type(const Type& left, const Type& right);

struct Member {
    std::string name;
    Type type;
    /// Called only with a record that is present.
    std::function<Value(Frame&, const Value&)> read;
    Inputs inputs;
};

struct Record {
    std::string name;
    std::vector<Member> members;
    /// Advice for names that people expect and that are left out on purpose.
    std::map<std::string, std::string> advice;
};

}  // namespace slurmgate::expr
