// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/shell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace slurmgate {
namespace {

bool is_plain(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
}

std::string shell_word(const std::string& word) {
    // zsh expands a leading equals sign.
    if (!word.empty() && word[0] != '=' && std::all_of(word.begin(), word.end(), is_plain))
        return word;
    if (printable(word) == word) return "'" + replace_all(word, "'", "'\\''") + "'";
    std::string escaped = "$'";
    for (const char c : word) {
        escaped += is_plain(c) ? std::string(1, c)
                               : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return escaped + "'";
}

}  // namespace

std::string shell_line(const Names& words) {
    Names shown;
    for (const auto& word : words) shown.push_back(shell_word(word));
    return join(shown, " ");
}

}  // namespace slurmgate
