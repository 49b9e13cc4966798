// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/fields.hpp"

#include "common/yaml/node.hpp"

namespace slurmgate {
namespace {

std::vector<Field> numbered_fields() {
    auto fields = describe_fields();
    for (std::size_t index = 0; index < fields.size(); ++index) {
        fields[index].index = index;
        fields[index].reads.set(index);
    }
    return fields;
}

}  // namespace

expr::Value Field::read(const Job& job, Facts& facts) const {
    if (effective) return effective(job, facts);
    auto value = stored(job);
    return value ? *std::move(value) : expr::Value::absent(type.kind());
}

std::optional<std::string> Field::as_typed(const Job& job, const TimeZone& zone) const {
    const auto value = stored(job);
    if (!value) return std::nullopt;
    return spelling ? spelling(job) : to_text(*value, zone, ",");
}

bool Field::is_taken(const Job& job) const {
    return stored(job) ||
           std::any_of(alternatives.begin(), alternatives.end(), [&](const auto& alternative) {
               return field_named(alternative).stored(job).has_value();
           });
}

const std::vector<Field>& job_fields() {
    static const std::vector<Field> fields = numbered_fields();
    return fields;
}

FieldSubset::FieldSubset(bool (*belongs)(const Field&)) {
    for (const auto& field : job_fields()) {
        if (belongs(field)) fields_.emplace_back(field.differs, &field);
    }
}

std::vector<const Field*> FieldSubset::differing(const Job& one, const Job& other) const {
    std::vector<const Field*> found;
    for (const auto& [differs, field] : fields_) {
        if (differs(one, other)) found.push_back(field);
    }
    return found;
}

const Field& field_named(std::string_view name) {
    const Field* field = find_named(job_fields(), name);
    if (field == nullptr) throw std::logic_error("no job field is named " + std::string(name));
    return *field;
}

const Field* find_settable(std::string_view key) {
    const std::string wanted = yaml::normal_key(key);
    for (const auto& field : job_fields()) {
        if (field.assign && yaml::normal_key(field.key) == wanted) return &field;
    }
    return nullptr;
}

FieldSet field_set(const Names& names) {
    FieldSet fields;
    for (const auto& name : names) fields |= field_named(name).reads;
    return fields;
}

FieldSet differing_fields(const Job& left, const Job& right) {
    FieldSet fields;
    if (left == right) return fields;
    for (const auto& field : job_fields()) {
        if (field.stored && field.stored(left) != field.stored(right)) fields.set(field.index);
    }
    return fields;
}

FieldSet differing_readings(const Job& left, const Job& right, Facts& facts) {
    FieldSet fields = differing_fields(left, right);
    for (const auto& field : job_fields()) {
        if (field.effective && field.read(left, facts) != field.read(right, facts))
            fields.set(field.index);
    }
    return fields;
}

std::vector<const Field*> changes_between(const Job& before, const Job& after) {
    const FieldSet differing = differing_fields(before, after);
    std::vector<const Field*> changes;
    for (const auto& field : job_fields()) {
        if (!differing.test(field.index)) continue;
        const bool shown =
            !field.shown_by.empty() && differing.test(field_named(field.shown_by).index);
        const bool is_range = field.name == "max_nodes" && after.max_nodes > after.min_nodes;
        if (!shown || is_range) changes.push_back(&field);
    }
    return changes;
}

}  // namespace slurmgate
