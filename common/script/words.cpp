// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/script/words.hpp"

#include <utility>

namespace slurmgate {
namespace {

enum class Dialect { shell, directive };

bool is_blank(char c) { return contains(std::string_view(" \t\r\n"), c); }

bool escapes(char next, char quote, Dialect dialect) {
    if (quote == 0 || dialect == Dialect::directive) return true;
    return quote == '"' && contains(std::string_view("\"\\$`\n"), next);
}

Result<Strings> split_as(Dialect dialect, std::string_view line, bool escapes_spaces) {
    Arguments words;
    bool in_word = false;
    const auto word = [&]() -> std::string& {
        if (!std::exchange(in_word, true)) words.emplace_back();
        return words.back();
    };
    char quote = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        const char next = at + 1 < line.size() ? line[at + 1] : '\n';
        // sbatch drops such a backslash, and ends the word all the same.
        if (c == '\\' && quote == 0 && dialect == Dialect::directive && is_blank(next) &&
            (next != ' ' || !escapes_spaces))
            continue;
        if (c == '\\' && at + 1 < line.size() && escapes(next, quote, dialect)) {
            if (line[++at] != '\n') word() += line[at];
        } else if (quote != 0 && c == quote) {
            quote = 0;
        } else if (quote == 0 && (c == '"' || c == '\'')) {
            quote = c;
            word();
        } else if (quote == 0 && c == '#' && (!in_word || dialect == Dialect::directive)) {
            at = std::min(line.find('\n', at), line.size());
            in_word = false;
        } else if (quote == 0 && is_blank(c)) {
            in_word = false;
        } else {
            word() += c;
        }
    }
    if (quote != 0) return failure("the quote {} is not closed in: {}", quote, trim(line));
    return words;
}

}  // namespace

Result<Arguments> split_words(std::string_view line) {
    return split_as(Dialect::shell, line, true);
}

Result<Arguments> split_directive(std::string_view line, SlurmRelease release) {
    return split_as(Dialect::directive, line, release >= SINCE_ESCAPED_SPACES);
}

}  // namespace slurmgate
