// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/licenses.hpp"

#include <algorithm>

namespace slurmgate {
namespace {

std::string_view license_name(std::string_view item) {
    return item.substr(0, item.find_first_of(":=*"));
}

bool names_same_license(const Names& items, std::string_view item) {
    return std::ranges::find(items, license_name(item), license_name) != items.end();
}

}  // namespace

Licenses Licenses::from_text(std::string_view text) {
    const bool is_choice = contains(text, '|') && text.find_first_of(",;") == text.npos;
    Names items = split(text, is_choice ? "|" : ",;");
    const bool has_several = items.size() > 1;
    return {std::move(items), is_choice && has_several};
}

std::string Licenses::to_text() const { return join(items, is_choice ? "|" : ","); }

void Licenses::require(const Names& more) {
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

}  // namespace slurmgate
