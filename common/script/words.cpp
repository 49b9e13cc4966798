// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/script/words.hpp"

#include <utility>

namespace slurmgate {
namespace {

enum class Dialect { shell, directive };

bool escapes(char next, char quote, Dialect dialect) {
    if (quote == 0 || dialect == Dialect::directive) return true;
    return quote == '"' && contains(std::string_view("\"\\$`\n"), next);
}

Result<Strings> split_as(Dialect dialect, std::string_view line) {
    Arguments words;
    bool in_word = false;
    const auto word = [&]() -> std::string& {
        if (!std::exchange(in_word, true)) words.emplace_back();
        return words.back();
    };
    char quote = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        if (c == '\\' && at + 1 < line.size() && escapes(line[at + 1], quote, dialect)) {
            if (line[++at] != '\n') word() += line[at];
        } else if (quote != 0 && c == quote) {
            quote = 0;
        } else if (quote == 0 && (c == '"' || c == '\'')) {
            quote = c;
            word();
        } else if (quote == 0 && c == '#' && (!in_word || dialect == Dialect::directive)) {
            at = std::min(line.find('\n', at), line.size());
            in_word = false;
        } else if (quote == 0 && contains(std::string_view(" \t\r\n"), c)) {
            in_word = false;
        } else {
            word() += c;
        }
    }
    if (quote != 0) return failure("the quote {} is not closed in: {}", quote, trim(line));
    return words;
}

}  // namespace

Result<Arguments> split_words(std::string_view line) { return split_as(Dialect::shell, line); }

Result<Arguments> split_directive(std::string_view line) {
    return split_as(Dialect::directive, line);
}

}  // namespace slurmgate
