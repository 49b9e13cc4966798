// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/codec.hpp"

#include <cstdlib>
#include <variant>

#include "bridge/api/bit_string.hpp"
#include "cli/accounting/record_fields.hpp"
#include "common/base/units.hpp"

namespace slurmgate::record_fields {
namespace {

template <class Record>
struct Reader {
    const Record& record;
    const Numbering& numbering;
    std::string_view key;

    std::string operator()(Number<Record> form) const {
        const auto number = record.*form.member;
        if (key == setting::shares && number == SLURMDB_FS_USE_PARENT) return "parent";
        return number == form.unset || number >= NO_VAL ? "" : std::to_string(number);
    }
    std::string operator()(Minutes<Record> form) const {
        const auto minutes = record.*form.member;
        return minutes >= NO_VAL ? "" : to_slurm_text(Duration(std::chrono::minutes(minutes)));
    }
    std::string operator()(Factor<Record> form) const {
        const double factor = record.*form.member;
        if (form.unset == 1) return factor_value(factor);
        return factor <= 0 || factor >= NO_VAL ? "" : fmt::format("{}", factor);
    }
    std::string operator()(Description) const {
        const std::string text(bridge::view_of(record.description));
        return text == record.name ? "" : text;
    }
    std::string operator()(ExemptTime) const {
        const auto seconds = record.preempt_exempt_time;
        return seconds >= NO_VAL ? "" : to_slurm_text(Duration(std::chrono::seconds(seconds)));
    }
    std::string operator()(PreemptMode) const {
        Names names;
        for (const auto& [name, bit] : preempt_modes) {
            if ((record.preempt_mode & bit) != 0) names.emplace_back(name);
        }
        return list_value(names);
    }
    std::string operator()(TresLimits<Record> form) const {
        if (numbering.is_controllers) {
            const std::uint64_t* amounts = record.*form.in_controller;
            const auto position = parse_count(value_of(numbering.tres, tres_of(key)));
            if (amounts == nullptr || !position || amounts[*position] >= NO_VAL64) return {};
            return std::to_string(amounts[*position]);
        }
        const auto prefix = value_of(numbering.tres, tres_of(key)) + "=";
        for (const auto& limit : split(bridge::view_of(record.*form.member))) {
            if (limit.starts_with(prefix)) return limit.substr(prefix.size());
        }
        return {};
    }
    std::string operator()(QosList<Record> form) const {
        Names names;
        for (const std::string_view id : items_of<char>(record.*form.member)) {
            const auto sign = id.substr(0, id.find_first_not_of("+-"));
            const auto name = qos_name(id.substr(sign.size()));
            if (!name.empty()) names.push_back(std::string(sign) + name);
        }
        return list_value(names);
    }
    std::string operator()(DefaultQos) const { return qos_name(std::to_string(record.def_qos_id)); }
    std::string operator()(DefaultMark) const { return record.is_def == 1 ? "yes" : ""; }
    std::string operator()(Parent) const {
        const std::string parent(bridge::view_of(record.parent_acct));
        return parent == "root" || record.user != nullptr ? "" : parent;
    }
    std::string operator()(PreemptSet) const {
        const bridge::BitString preempted(record.preempt_bitstr);
        Names names;
        for (const auto& [name, id] : numbering.qos) {
            if (preempted.test(parse_count(id).value_or(0))) names.push_back(name);
        }
        return list_value(names);
    }
    std::string operator()(Flag flag) const { return (record.flags & flag.bit) != 0 ? "yes" : ""; }

    std::string qos_name(std::string_view id) const {
        for (const auto& [name, number] : numbering.qos) {
            if (number == id) return name;
        }
        return {};
    }
};

template <class Record>
struct Writer {
    Record& record;
    const Numbering& numbering;
    Arena& arena;
    const Edit& edit;

    Result<> operator()(Number<Record> form) const {
        record.*form.member =
            static_cast<std::uint32_t>(parse_count(edit.after).value_or(form.unset));
        if (edit.after == "parent") record.*form.member = SLURMDB_FS_USE_PARENT;
        return {};
    }
    Result<> operator()(Minutes<Record> form) const {
        record.*form.member = INFINITE;
        if (edit.after.empty()) return {};
        return parse_slurm_duration(edit.after).map([&](Duration time) {
            record.*form.member = static_cast<std::uint32_t>(time.whole_minutes().count());
        });
    }
    Result<> operator()(Factor<Record> form) const {
        record.*form.member =
            edit.after.empty() ? form.unset : std::strtod(edit.after.c_str(), nullptr);
        return {};
    }
    Result<> operator()(Description) const {
        record.description = arena.text(edit.after);
        return {};
    }
    Result<> operator()(ExemptTime) const {
        record.preempt_exempt_time = INFINITE;
        if (edit.after.empty()) return {};
        return parse_slurm_duration(edit.after).map([&](Duration time) {
            record.preempt_exempt_time = static_cast<std::uint32_t>(time.seconds().count());
        });
    }
    Result<> operator()(PreemptMode) const {
        record.preempt_mode = 0;
        for (const auto& [name, bit] : preempt_modes) {
            if (contains(split(edit.after), name)) record.preempt_mode |= bit;
        }
        return {};
    }
    Result<> operator()(TresLimits<Record> form) const {
        const auto id = value_of(numbering.tres, tres_of(edit.key));
        if (id.empty()) return failure("the database has no TRES {}", tres_of(edit.key));
        // Slurm merges this with the limits that it has. INFINITE64 removes one; sacctmgr's
        // spelling, -1, would lower it by one from 25.11 on.
        auto limits = split(bridge::view_of(record.*form.member));
        limits.push_back(id + "=" + (edit.after.empty() ? std::to_string(INFINITE64) : edit.after));
        record.*form.member = arena.text(join(limits, ","));
        return {};
    }
    Result<> operator()(QosList<Record> form) const {
        return qos_ids().map([&](const Names& ids) { record.*form.member = arena.list(ids); });
    }
    Result<> operator()(DefaultQos) const {
        return qos_ids().map([&](const Names& ids) {
            record.def_qos_id = static_cast<std::uint32_t>(parse_count(ids[0]).value_or(INFINITE));
        });
    }
    Result<> operator()(DefaultMark) const {
        record.is_def = 1;
        return {};
    }
    Result<> operator()(Parent) const {
        record.parent_acct = arena.text(edit.after.empty() ? "root" : edit.after);
        return {};
    }
    Result<> operator()(PreemptSet) const {
        if (!edit.after.empty()) return (*this)(QosList<Record>{&Record::preempt_list});
        // Emptying the list leaves a QOS 0 in slurmdbd's cache, which slurmdbd later takes for a
        // preemption loop. So QOS 0 is removed too.
        Names removals{"-0"};
        for (const auto& name : split(edit.before)) {
            removals.push_back("-" + value_of(numbering.qos, name));
        }
        record.preempt_list = arena.list(removals);
        return {};
    }
    Result<> operator()(Flag flag) const {
        record.flags = static_cast<decltype(record.flags)>(
            (record.flags & QOS_FLAG_BASE) | flag.bit |
            (edit.after.empty() ? QOS_FLAG_REMOVE : QOS_FLAG_ADD));
        return {};
    }

    /// An empty list would mean "no change"; a list of one empty text clears.
    Result<Names> qos_ids() const {
        Names ids;
        for (const auto& item : split(edit.after)) {
            const auto sign = item.substr(0, item.find_first_not_of("+-"));
            const auto id = value_of(numbering.qos, item.substr(sign.size()));
            if (id.empty()) return failure("the database has no QOS {}", item);
            ids.push_back(sign + id);
        }
        return ids.empty() ? Names{""} : ids;
    }
};

template <class Record, class Fields>
Values decode_fields(const Record& record, const Fields& fields, const Numbering& numbering) {
    Values values;
    for (const auto& [key, form] : fields) {
        const auto read = [&, &form = form](const std::string& name) {
            auto value = std::visit(Reader<Record>{record, numbering, name}, form);
            if (!value.empty()) values.emplace(name, std::move(value));
        };
        const auto* limits = std::get_if<TresLimits<Record>>(&form);
        if (limits == nullptr) {
            read(std::string(key));
        } else if (const char* text = record.*limits->member; text != nullptr && *text != '\0') {
            for (const auto& [tres, id] : numbering.tres) read(fmt::format("{}/{}", key, tres));
        }
    }
    return values;
}

template <class Record, class Fields>
Result<> encode_fields(const std::vector<Edit>& edits, const Fields& fields,
                       const Numbering& numbering, Arena& arena, Record& record) {
    for (const auto& edit : edits) {
        const auto key =
            tres_of(edit.key).empty() ? edit.key : edit.key.substr(0, edit.key.find('/'));
        const auto* field = std::find_if(std::begin(fields), std::end(fields),
                                         [&](const auto& known) { return known.key == key; });
        if (field == std::end(fields))
            return failure("this release of Slurm has no setting {}", edit.key);
        auto written = std::visit(Writer<Record>{record, numbering, arena, edit}, field->form);
        if (!written) return written;
    }
    return {};
}

}  // namespace
}  // namespace slurmgate::record_fields

namespace slurmgate {

SlurmList Arena::list(const Names& names) {
    auto* const handle = lists_.emplace_back(slurm_list_create(nullptr)).get();
    for (const auto& name : names) slurm_list_append(handle, text(name));
    return handle;
}

Values decode(const slurmdb_qos_rec_t& record, const Numbering& numbering) {
    return record_fields::decode_fields(record, record_fields::qos_fields, numbering);
}

Values decode(const slurmdb_assoc_rec_t& record, const Numbering& numbering) {
    return record_fields::decode_fields(record, record_fields::association_fields, numbering);
}

Result<> encode(const std::vector<Edit>& edits, const Numbering& numbering, Arena& arena,
                slurmdb_qos_rec_t& record) {
    slurmdb_init_qos_rec(&record, false, NO_VAL);
    return record_fields::encode_fields(edits, record_fields::qos_fields, numbering, arena, record);
}

Result<> encode(const std::vector<Edit>& edits, const Numbering& numbering, Arena& arena,
                slurmdb_assoc_rec_t& record) {
    slurmdb_init_assoc_rec(&record, false);
    return record_fields::encode_fields(edits, record_fields::association_fields, numbering, arena,
                                        record);
}

std::string tres_of(std::string_view key) {
    const auto slash = key.find('/');
    if (slash == key.npos || key.substr(0, slash).find("TRES") == key.npos) return {};
    return std::string(key.substr(slash + 1));
}

}  // namespace slurmgate
