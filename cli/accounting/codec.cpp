// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/codec.hpp"

#include <cstdlib>
#include <variant>

#include "common/base/units.hpp"

namespace slurmgate {
namespace {

// How a record holds a setting. Each form has one `read` and one `write`.
template <class Record>
struct Number {
    std::uint32_t Record::*member;
    /// What Slurm stores for "unset".
    std::uint32_t unset = INFINITE;
};
template <class Record>
struct Minutes {
    std::uint32_t Record::*member;
};
template <class Record>
struct Factor {
    double Record::*member;
};
/// `1=512,1001=4`: the key's part after the first slash picks the TRES.
template <class Record>
struct TresLimits {
    char* Record::*member;
};
template <class Record>
struct QosList {
    ListHandle Record::*member;
};
struct DefaultQos {};
struct DefaultMark {};
struct PreemptSet {};
struct Parent {};
struct Flag {
    std::uint32_t bit;
};

using Qos = slurmdb_qos_rec_t;
using Association = slurmdb_assoc_rec_t;

struct QosField {
    std::string_view key;
    std::variant<Number<Qos>, Minutes<Qos>, Factor<Qos>, TresLimits<Qos>, PreemptSet, Flag> form;
};

struct AssociationField {
    std::string_view key;
    std::variant<Number<Association>, TresLimits<Association>, QosList<Association>, DefaultQos,
                 DefaultMark, Parent>
        form;
};

constexpr QosField qos_fields[] = {
    {setting::priority, Number<Qos>{&Qos::priority, 0}},
    {setting::max_wall, Minutes<Qos>{&Qos::max_wall_pj}},
    {setting::usage_factor, Factor<Qos>{&Qos::usage_factor}},
    {setting::preempt, PreemptSet{}},
    {setting::no_decay, Flag{QOS_FLAG_NO_DECAY}},
    {setting::cores_per_job, TresLimits<Qos>{&Qos::max_tres_pj}},
    {setting::gpus_per_job, TresLimits<Qos>{&Qos::max_tres_pj}},
    {setting::cores_per_user, TresLimits<Qos>{&Qos::max_tres_pu}},
    {setting::gpus_per_user, TresLimits<Qos>{&Qos::max_tres_pu}},
    {setting::jobs_per_user, Number<Qos>{&Qos::max_jobs_pu}},
    {setting::cores_per_account, TresLimits<Qos>{&Qos::max_tres_pa}},
    {setting::gpus_per_account, TresLimits<Qos>{&Qos::max_tres_pa}},
    {setting::jobs_per_account, Number<Qos>{&Qos::max_jobs_pa}},
    {setting::cores, TresLimits<Qos>{&Qos::grp_tres}},
    {setting::core_minutes, TresLimits<Qos>{&Qos::grp_tres_mins}},
    {setting::gpu_minutes, TresLimits<Qos>{&Qos::grp_tres_mins}},
};

constexpr AssociationField association_fields[] = {
    {setting::shares, Number<Association>{&Association::shares_raw, 1}},
    {setting::cores, TresLimits<Association>{&Association::grp_tres}},
    {setting::core_minutes, TresLimits<Association>{&Association::grp_tres_mins}},
    {setting::gpu_minutes, TresLimits<Association>{&Association::grp_tres_mins}},
    {setting::parent, Parent{}},
    {setting::qos, QosList<Association>{&Association::qos_list}},
    {setting::default_qos, DefaultQos{}},
    {setting::is_default, DefaultMark{}},
};

template <class Record>
struct Reader {
    const Record& record;
    const Numbering& numbering;
    std::string_view key;

    std::string operator()(Number<Record> form) const {
        const auto number = record.*form.member;
        return number == form.unset || number >= NO_VAL ? "" : std::to_string(number);
    }
    std::string operator()(Minutes<Record> form) const {
        const auto minutes = record.*form.member;
        return minutes >= NO_VAL ? "" : to_slurm_text(Duration(std::chrono::minutes(minutes)));
    }
    std::string operator()(Factor<Record> form) const { return factor_value(record.*form.member); }
    std::string operator()(TresLimits<Record> form) const {
        const char* limits = record.*form.member;
        const auto prefix = value_of(numbering.tres, tres_of(key)) + "=";
        for (const auto& limit : split(limits != nullptr ? limits : "")) {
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
        const std::string parent = record.parent_acct != nullptr ? record.parent_acct : "";
        return parent == "root" || record.user != nullptr ? "" : parent;
    }
    std::string operator()(PreemptSet) const {
        // Slurm publishes the layout of a bit string but no function that reads one: a magic
        // number, the count of bits, then the bits.
        constexpr Count word_bits = 64;
        const auto* words = record.preempt_bitstr;
        Names names;
        for (const auto& [name, id] : numbering.qos) {
            const Count bit = parse_count(id).value_or(0);
            if (words == nullptr || bit >= static_cast<Count>(words[1])) continue;
            const auto word = static_cast<Count>(words[2 + bit / word_bits]);
            if (((word >> (bit % word_bits)) & 1U) != 0) names.push_back(name);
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
        record.*form.member = edit.after.empty() ? 1 : std::strtod(edit.after.c_str(), nullptr);
        return {};
    }
    Result<> operator()(TresLimits<Record> form) const {
        const auto id = value_of(numbering.tres, tres_of(edit.key));
        if (id.empty()) return failure("the database has no TRES {}", tres_of(edit.key));
        // Slurm merges this with the limits that it has; -1 removes one.
        auto limits = split(record.*form.member != nullptr ? record.*form.member : "");
        limits.push_back(id + "=" + (edit.after.empty() ? "-1" : edit.after));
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
        // Emptying the list leaves a QOS 0 in slurmdbd's cache, which it later takes for a
        // preemption loop, unless that one is removed too.
        Names removals{"-0"};
        for (const auto& name : split(edit.before)) {
            removals.push_back("-" + value_of(numbering.qos, name));
        }
        record.preempt_list = arena.list(removals);
        return {};
    }
    Result<> operator()(Flag flag) const {
        record.flags = (record.flags & QOS_FLAG_BASE) | flag.bit |
                       (edit.after.empty() ? QOS_FLAG_REMOVE : QOS_FLAG_ADD);
        return {};
    }

    /// An empty list would mean "no change"; a list of one empty text clears.
    Result<Names> qos_ids() const {
        Names ids;
        for (const auto& name : split(edit.after)) {
            ids.push_back(value_of(numbering.qos, name));
            if (ids.back().empty()) return failure("the database has no QOS {}", name);
        }
        return ids.empty() ? Names{""} : ids;
    }
};

template <class Record, class Fields>
Values decode_fields(const Record& record, const Fields& fields, const Numbering& numbering) {
    Values values;
    for (const auto& [key, form] : fields) {
        auto value = std::visit(Reader<Record>{record, numbering, key}, form);
        if (!value.empty()) values.emplace(key, std::move(value));
    }
    return values;
}

template <class Record, class Fields>
Result<> encode_fields(const std::vector<Edit>& edits, const Fields& fields,
                       const Numbering& numbering, Arena& arena, Record& record) {
    for (const auto& edit : edits) {
        const auto* field = std::find_if(std::begin(fields), std::end(fields),
                                         [&](const auto& known) { return known.key == edit.key; });
        if (field == std::end(fields)) return failure("there is no setting {}", edit.key);
        auto written = std::visit(Writer<Record>{record, numbering, arena, edit}, field->form);
        if (!written) return written;
    }
    return {};
}

}  // namespace

ListHandle Arena::list(const Names& names) {
    auto* const handle = lists_.emplace_back(slurm_list_create(nullptr)).get();
    for (const auto& name : names) slurm_list_append(handle, text(name));
    return handle;
}

Values decode(const slurmdb_qos_rec_t& record, const Numbering& numbering) {
    return decode_fields(record, qos_fields, numbering);
}

Values decode(const slurmdb_assoc_rec_t& record, const Numbering& numbering) {
    return decode_fields(record, association_fields, numbering);
}

Result<> encode(const std::vector<Edit>& edits, const Numbering& numbering, Arena& arena,
                slurmdb_qos_rec_t& record) {
    slurmdb_init_qos_rec(&record, false, NO_VAL);
    return encode_fields(edits, qos_fields, numbering, arena, record);
}

Result<> encode(const std::vector<Edit>& edits, const Numbering& numbering, Arena& arena,
                slurmdb_assoc_rec_t& record) {
    slurmdb_init_assoc_rec(&record, false);
    return encode_fields(edits, association_fields, numbering, arena, record);
}

std::string tres_of(std::string_view key) {
    const auto slash = key.find('/');
    if (slash == key.npos || key.substr(0, slash).find("TRES") == key.npos) return {};
    return std::string(key.substr(slash + 1));
}

}  // namespace slurmgate
