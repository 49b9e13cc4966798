// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "cli/accounting/state.hpp"

// The entries of one YAML map in an imported policy.
namespace slurmgate::importing {

inline bool is_plain(std::string_view text, std::string_view also = "") {
    const auto allowed = fmt::format("abcdefghijklmnopqrstuvwxyz0123456789_.-{}", also);
    return !text.empty() && !text.starts_with('-') &&
           lower(text).find_first_not_of(allowed) == text.npos;
}

inline std::string scalar(const std::string& text) {
    return is_plain(text) && lower(text) != "null" ? text
                                                   : "'" + replace_all(text, "'", "''") + "'";
}

/// Removes a setting, and gives its value.
inline std::string take(Values& values, const std::string& key) {
    auto node = values.extract(key);
    return node ? node.mapped() : "";
}

/// An empty value is left out.
class Fields {
  public:
    void add(const std::string& key, const std::string& value) {
        if (!value.empty()) entries_.push_back(scalar(key) + ": " + scalar(value));
    }
    void add_list(const std::string& key, Strings items) {
        for (auto& item : items) item = scalar(item);
        if (!items.empty()) entries_.push_back(fmt::format("{}: [{}]", key, join(items)));
    }
    void add_map(const std::string& key, const Fields& map, bool also_empty = false) {
        if (also_empty || !map.empty()) entries_.push_back(scalar(key) + ": " + map.flow());
    }
    void add_block(const std::string& key, const Fields& map) {
        if (map.empty()) return;
        entries_.push_back(scalar(key) + ":\n  " + replace_all(map.block(), "\n", "\n  "));
    }
    void add_items(const std::string& key, const std::vector<Fields>& maps) {
        std::string& entry = entries_.emplace_back(scalar(key) + ":");
        for (const auto& map : maps) entry += "\n  - " + replace_all(map.block(), "\n", "\n    ");
    }

    bool empty() const { return entries_.empty(); }
    std::string flow() const { return "{" + join(entries_) + "}"; }
    std::string block() const { return join(entries_, "\n"); }

  private:
    Strings entries_;
};

}  // namespace slurmgate::importing
