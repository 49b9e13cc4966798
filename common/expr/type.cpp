// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/type.hpp"

namespace slurmgate::expr {

Type Type::list_of(const Type& item) {
    Type list(Kind::list);
    list.item_ = std::make_shared<const Type>(item);
    return list;
}

Type Type::table_of(Columns columns) {
    Type table(Kind::table);
    std::optional<Type> item = Type();
    for (const auto& [key, type] : columns) {
        if (item) item = common_type(*item, type);
    }
    if (item) table.item_ = std::make_shared<const Type>(*item);
    table.columns_ = std::make_shared<const Columns>(std::move(columns));
    return table;
}

Type Type::of(const Record& record) {
    Type type(Kind::record);
    type.record_ = &record;
    return type;
}

bool Type::is_plain() const {
    return is(Kind::list) ? item_->is_plain() : !is(Kind::table) && !is(Kind::record);
}

std::string Type::name() const {
    switch (kind_) {
        case Kind::nothing: return "nothing";
        case Kind::boolean: return "true or false";
        case Kind::number: return "a number";
        case Kind::duration: return "a duration";
        case Kind::size: return "a size";
        case Kind::instant: return "an instant";
        case Kind::text: return "text";
        case Kind::table: return "a table";
        case Kind::record: return "the " + record_->name;
        case Kind::list: break;
    }
    if (item_->is(Kind::nothing)) return "an empty list";
    if (item_->is(Kind::record)) return "a list of " + item_->record().name + "s";
    const std::string item = item_->name();
    if (item_->is(Kind::list)) return "a list of lists";
    return "a list of " + (item.starts_with('a') ? item.substr(item.find(' ') + 1) + "s" : item);
}

std::optional<Type> common_type(const Type& left, const Type& right) {
    if (left.is(Kind::nothing)) return right;
    if (right.is(Kind::nothing)) return left;
    if (left.kind() != right.kind()) return std::nullopt;
    if (left.is(Kind::record) && &left.record() != &right.record()) return std::nullopt;
    if (left.is(Kind::list)) {
        const auto item = common_type(*left.item(), *right.item());
        return item ? std::optional(Type::list_of(*item)) : std::nullopt;
    }
    if (!left.is(Kind::table)) return left;
    // Rows mostly repeat the same keys, so copy the columns only if they grow.
    std::optional<Type::Columns> pooled;
    for (const auto& [key, type] : right.columns()) {
        const auto known = left.columns().find(key);
        const bool fresh = known == left.columns().end();
        const auto merged = fresh ? type : common_type(known->second, type);
        if (!merged) return std::nullopt;
        if (!fresh && known->second.kind() == merged->kind() && merged->item() == nullptr &&
            !merged->is(Kind::table))
            continue;
        if (!pooled) pooled = left.columns();
        (*pooled)[key] = *merged;
    }
    return pooled ? Type::table_of(*std::move(pooled)) : left;
}

}  // namespace slurmgate::expr
