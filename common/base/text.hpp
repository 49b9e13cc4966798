// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace slurmgate {

using Strings = std::vector<std::string>;
/// Of users, accounts, nodes, files and the like.
using Names = Strings;
/// The words of a command line.
using Arguments = Strings;
/// Lines for people to read.
using Messages = Strings;

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);

/// The trimmed, non-empty pieces between any of the `separators`.
Strings split(std::string_view text, std::string_view separators = ",");
std::string join(const Strings& pieces, std::string_view separator = ", ");
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Whether `text` holds nothing but ASCII letters, digits and the characters of `also`.
bool is_alphanumeric(std::string_view text, std::string_view also);

/// "1 core", "2 cores".
std::string counted(unsigned long long count, std::string_view noun);

/// "a, b, c and 4 more".
std::string first_few(Names names, std::size_t most = 5);
/// Escapes control characters, so that a user's text cannot start a log line or drive a terminal.
std::string printable(std::string_view text);

/// The offset of the first byte that is not UTF-8, or `npos`.
std::size_t find_invalid_utf8(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, or "".
std::string closest(std::string_view word, const Names& candidates);

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
    return std::find(range.begin(), range.end(), item) != range.end();
}

inline void add_once(Names& names, const std::string& name) {
    if (!contains(names, name)) names.push_back(name);
}

/// Keeps the first of each name.
void drop_repeated(Names& names);
/// Those of `names` that are not among `others`, in their order.
Names without(Names names, const Names& others);

/// The element of `range` whose `name` is given, or null.
template <class Range>
auto find_named(Range& range, std::string_view name) -> decltype(&*range.begin()) {
    for (auto& element : range) {
        if (element.name == name) return &element;
    }
    return nullptr;
}

template <class Range>
Names names_of(const Range& range) {
    Names names;
    for (const auto& element : range) names.emplace_back(element.name);
    return names;
}

}  // namespace slurmgate
