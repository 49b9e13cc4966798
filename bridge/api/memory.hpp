// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "bridge/api/slurm.hpp"

namespace slurmgate::bridge {

/// Slurm's list type, whose name differs between releases.
using SlurmList = decltype(assoc_mgr_info_msg_t::assoc_list);

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

inline std::string_view view_of(const char* text) { return text != nullptr ? text : ""; }

/// Copies a string that Slurm allocated, and frees it.
inline std::string take_text(char* text) {
    const Owned<void> owner(text, [](void* pointer) { slurm_xfree(&pointer); });
    return std::string(view_of(text));
}

/// The first record that `matches`, or null.
template <class Record, class Predicate>
const Record* find_record(SlurmList list, Predicate matches) {
    if (list == nullptr) return nullptr;
    const std::unique_ptr<listIterator, void (*)(listIterator*)> cursor(
        slurm_list_iterator_create(list), slurm_list_iterator_destroy);
    while (const auto* record = static_cast<const Record*>(slurm_list_next(cursor.get()))) {
        if (matches(*record)) return record;
    }
    return nullptr;
}

template <class Record, class Visitor>
void for_each_record(SlurmList list, Visitor visit) {
    find_record<Record>(list, [&](const Record& record) {
        visit(record);
        return false;
    });
}

}  // namespace slurmgate::bridge
