// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "bridge/api/slurm.hpp"
#include "job_submit/request/bindings.hpp"

// What the tables of bindings are made of.
namespace slurmgate::codec {

using Desc = job_desc_msg_t;
using Record = slurm_job_info_t;

constexpr std::string_view gres_prefix =
    SLURM_VERSION_NUMBER >= SINCE_GRES_WITH_SLASH ? "gres/" : "gres:";

// NO_VAL in each width. INFINITE is the one value above it.
template <class Raw>
constexpr Raw no_value = std::numeric_limits<Raw>::max() - 1;

// Each codec has `decode(raw, value)`, which leaves `value` alone if `raw` says nothing, and
// `encode(value, raw)`, which gives the new text, or the new number if it fits.

struct Text {
    static void decode(std::string_view raw, std::string& value) { value = raw; }
    static std::string encode(const std::string& value, std::string_view) { return value; }
};

struct List {
    static void decode(std::string_view raw, Names& value) { value = split(raw); }
    static std::string encode(const Names& value, std::string_view) { return join(value, ","); }
};

inline Count number_of(Count count) { return count; }
inline Count number_of(Size size) { return size.mebibytes; }

// Slurm takes a count of 0 for none at all, except of nodes.
template <Count least = 1>
struct Number {
    template <class Raw, class Amount>
    static void decode(Raw raw, std::optional<Amount>& value) {
        if (std::cmp_greater_equal(raw, least) && raw < no_value<Raw>) value = Amount{raw};
    }
    template <class Raw, class Amount>
    static std::optional<Raw> encode(const std::optional<Amount>& value, Raw) {
        if (!value) return no_value<Raw>;
        if (number_of(*value) >= no_value<Raw>) return std::nullopt;
        return static_cast<Raw>(number_of(*value));
    }
};

struct Flag {
    template <class Raw, class Value>
    static void decode(Raw raw, Value& value) {
        if (raw != no_value<Raw>) value = raw != 0;
    }
    template <class Raw>
    static std::optional<Raw> encode(std::optional<bool> value, Raw) {
        return value ? static_cast<Raw>(*value) : no_value<Raw>;
    }
};

// `recorded` is the member of Record for a field that `copy_job_record_to_job_desc` leaves out.
template <auto member, auto field, class Codec, auto recorded = nullptr>
constexpr Binding bind(std::string_view name) {
    constexpr bool is_text = std::is_same_v<decltype(field), char * Desc::*>;
    return {name,
            [](const Desc& request, const Desc& blank) { return request.*field != blank.*field; },
            [](const Desc& request, Job& job) {
                if constexpr (is_text) {
                    if (request.*field == nullptr) [[likely]]
                        return;
                }
                Codec::decode(request.*field, job.*member);
            },
            [](const Job& one, const Job& other) { return one.*member != other.*member; },
            [](const Job& job, Draft& draft) {
                auto& raw = draft.numbers.*field;
                if constexpr (is_text) {
                    draft.texts.emplace_back(field, Codec::encode(job.*member, raw ? raw : ""));
                    return true;
                } else {
                    const auto number = Codec::encode(job.*member, raw);
                    raw = number.value_or(raw);
                    return number.has_value();
                }
            },
            []([[maybe_unused]] Desc& copy, [[maybe_unused]] const Record& record) {
                if constexpr (recorded != nullptr) {
                    if (!is_text || record.*recorded) copy.*field = record.*recorded;
                }
            }};
}

// The compiler calls a row's function through the table, unless it is named as a constant.
template <const auto& rows, std::size_t at, auto member>
auto call_row(auto&... arguments) {
    constexpr auto function = rows[at].*member;
    return function(arguments...);
}

template <const auto& rows>
void read_rows(const Desc& request, Job& job) {
    [&]<std::size_t... at>(std::index_sequence<at...>) {
        (call_row<rows, at, &Binding::read>(request, job), ...);
    }
    (std::make_index_sequence<rows.size()>());
}

template <const auto& rows>
[[gnu::flatten]] void add_differing_rows(const Job& one, const Job& other,
                                         std::vector<const Binding*>& found) {
    const auto differs = [&]<std::size_t... at>(std::index_sequence<at...>) {
        return std::array{call_row<rows, at, &Binding::differs>(one, other)...};
    }
    (std::make_index_sequence<rows.size()>());
    for (std::size_t at = 0; at < rows.size(); ++at) {
        if (differs.at(at)) found.push_back(&rows.at(at));
    }
}

std::span<const Binding> tuning_bindings();
void read_tuning(const Desc& request, Job& job);
void add_differing_tuning(const Job& one, const Job& other, std::vector<const Binding*>& found);

}  // namespace slurmgate::codec
