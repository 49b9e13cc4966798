// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/shell.hpp"

#include <fmt/format.h>

#include <string_view>

namespace slurmgate {
namespace {

bool is_plain(std::string_view text) { return is_alphanumeric(text, "%+,-./:=@_"); }

std::string shell_word(const std::string& word) {
    // zsh expands a leading equals sign.
    if (!word.empty() && word[0] != '=' && is_plain(word)) return word;
    if (printable(word) == word) return "'" + replace_all(word, "'", "'\\''") + "'";
    std::string escaped = "$'";
    for (const char c : word) {
        // A shell without `$'` must not see the end of the quotes either.
        const bool stays = c >= ' ' && c <= '~' && c != '\'' && c != '\\' && c != '!';
        escaped += stays       ? std::string(1, c)
                   : c == '\n' ? "\\n"
                               : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return escaped + "'";
}

}  // namespace

std::string shell_line(const Arguments& words) {
    Names shown;
    for (const auto& word : words) shown.push_back(shell_word(word));
    return join(shown, " ");
}

}  // namespace slurmgate
