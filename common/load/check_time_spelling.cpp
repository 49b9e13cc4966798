// SPDX-License-Identifier: GPL-2.0-or-later
#include <fmt/format.h>

#include "common/load/cross_check.hpp"

namespace slurmgate {

void check_time_spelling(std::string_view text, const std::function<Place()>& place,
                         Diagnostics& diagnostics) {
    const auto colon = text.find(':');
    if (colon == std::string_view::npos || !parse_count(text.substr(0, colon)) ||
        !parse_count(text.substr(colon + 1)))
        return;
    const auto as_read = parse_duration(text);
    const auto as_hours = parse_duration(fmt::format("{}:00", text));
    if (!as_read || !as_hours || *as_read == *as_hours) return;
    diagnostics.warning(
        place(), fmt::format("Slurm reads {} as minutes and seconds: {}", text, to_text(*as_read)),
        fmt::format("write {} or {}", to_text(*as_hours), to_text(*as_read)));
}

void check_time_spellings(const yaml::Node* section, Diagnostics& diagnostics) {
    static const Names time_keys{"time",    "time_min",    "max_time", "default_time", "maxtime",
                                 "maxwall", "defaulttime", "grpwall",  "duration"};
    if (section == nullptr) return;
    for (const auto& item : section->items) check_time_spellings(&item, diagnostics);
    for (const auto& entry : section->entries) {
        if (entry.value.is_scalar() && contains(time_keys, yaml::normal_key(entry.name)))
            check_time_spelling(
                entry.value.text, [&] { return entry.value.place; }, diagnostics);
        check_time_spellings(&entry.value, diagnostics);
    }
}

}  // namespace slurmgate
