// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/licenses.hpp"

#include <algorithm>

namespace slurmgate {
namespace {

std::string_view license_name(std::string_view item) {
    return item.substr(0, item.find_first_of(":=*"));
}

Count license_count(std::string_view item) {
    const auto count = item.substr(std::min(license_name(item).size() + 1, item.size()));
    return parse_count(trim(count.substr(count.starts_with('+') || count.starts_with('-') ? 1 : 0)))
        .value_or(1);
}

bool names_same_license(const Strings& items, std::string_view item) {
    return std::ranges::find(items, license_name(item), license_name) != items.end();
}

}  // namespace

Licenses Licenses::from_text(std::string_view text) {
    const bool is_choice = contains(text, '|') && text.find_first_of(",;") == text.npos;
    Strings items = split(text, is_choice ? "|" : ",;");
    const bool has_several = items.size() > 1;
    return {std::move(items), is_choice && has_several};
}

std::string Licenses::to_text() const { return join(items, is_choice ? "|" : ","); }

void Licenses::require(const Names& more) {
    std::erase_if(items, [&](const auto& item) {
        return license_count(item) == 0 && names_same_license(more, item);
    });
    is_choice = is_choice && items.size() > 1;
    if (is_choice && !more.empty()) {
        const std::string first = items.front();
        std::erase_if(items, [&](const auto& item) { return !names_same_license(more, item); });
        if (items.empty()) items.push_back(first);
        is_choice = false;
    }
    for (const auto& item : more) {
        if (!names_same_license(items, item)) items.push_back(item);
    }
}

Names licenses_in_tres(std::string_view text) {
    constexpr std::string_view prefix = "license/";
    Strings items;
    for (const auto& entry : split(text)) {
        if (entry.starts_with(prefix))
            items.push_back(replace_all(entry.substr(prefix.size()), "=", ":"));
    }
    return items;
}

std::string license_times(std::string_view item, Count factor) {
    return fmt::format("{}:{}", license_name(item), product(license_count(item), factor));
}

}  // namespace slurmgate
