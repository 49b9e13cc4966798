// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/expr/lexer.hpp"

#include <array>

namespace slurmgate::expr {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

bool is_word_operator(std::string_view word) {
    return word == "and" || word == "or" || word == "not" || word == "in";
}

std::size_t word_length(std::string_view text) {
    const auto in_word = [](char c) { return is_letter(c) || is_digit(c); };
    return static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), in_word) -
                                    text.begin());
}

// 12, 0.5, 2h, 1d12h, 2:00:00 or 4G. Letter case tells minutes from mebibytes.
Token read_amount(std::string_view rest, std::size_t offset) {
    std::size_t length = word_length(rest);
    while (length + 1 < rest.size() && (rest[length] == '.' || rest[length] == ':') &&
           is_digit(rest[length + 1])) {
        length += 1 + word_length(rest.substr(length + 1));
    }
    const std::string word(rest.substr(0, length));
    const Span span{offset, length};
    for (const Kind kind : {Kind::number, Kind::duration, Kind::size}) {
        if (kind == Kind::duration && word.ends_with('M')) continue;
        if (auto value = parse_value(kind, word, {})) {
            return {Token::Form::literal, span, rest.substr(0, length), *std::move(value)};
        }
    }
    throw Mistake{span, fmt::format("'{}' is not a number, a duration or a size", word),
                  "durations are like 20m, 2h or 1d12h, and sizes like 512M or 4G"};
}

Token read_text(std::string_view rest, std::size_t offset) {
    std::string text;
    for (std::size_t at = 1; at < rest.size(); ++at) {
        if (rest[at] == rest.front()) {
            return {Token::Form::literal, {offset, at + 1}, rest.substr(0, at + 1), Value(text)};
        }
        // Any other backslash stays, so that "\d+" is the pattern that it looks like.
        const bool escapes = rest[at] == '\\' && at + 1 < rest.size() &&
                             (rest[at + 1] == '\\' || rest[at + 1] == rest.front());
        text += rest[escapes ? ++at : at];
    }
    throw Mistake{{offset, rest.size()}, "this quote is not closed"};
}

Mistake stray_character(std::string_view rest, std::size_t offset) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 8> advice{{
        {"&&", "write 'and'"},
        {"||", "write 'or'"},
        {"~=", "write '!='"},
        {"!", "write 'not'"},
        {"=", "write '==' to compare"},
        {"?", "write if(condition, a, b)"},
        {"$", "$(...) belongs in messages and values; here, write the expression alone"},
        {"\xE2\x80", "use plain quotes and dashes, not typographic ones"},
    }};
    std::size_t length = 1;
    while (length < rest.size() && (rest[length] & 0xC0) == 0x80) ++length;
    for (const auto& [start, help] : advice) {
        if (!rest.starts_with(start)) continue;
        length = std::max(length, start.size());
        return {{offset, length},
                fmt::format("unexpected '{}'", rest.substr(0, length)),
                std::string(help)};
    }
    if (rest.starts_with("\u00A0"))
        return {{offset, length}, "this is a non-breaking space", "type a plain one"};
    return {{offset, length}, fmt::format("unexpected '{}'", rest.substr(0, length))};
}

}  // namespace

bool is_identifier(std::string_view word) {
    return !word.empty() && is_letter(word.front()) && word_length(word) == word.size() &&
           !is_word_operator(word) && word != "true" && word != "false" && word != "unlimited";
}

Token read_token(std::string_view text, std::size_t offset) {
    offset = std::min(text.find_first_not_of(" \t\n", offset), text.size());
    const std::string_view rest = text.substr(offset);
    if (rest.empty()) return {Token::Form::end, {offset, 1}};
    if (is_digit(rest.front())) return read_amount(rest, offset);
    if (rest.front() == '"' || rest.front() == '\'') return read_text(rest, offset);
    if (is_letter(rest.front())) {
        const auto word = rest.substr(0, word_length(rest));
        const Span span{offset, word.size()};
        if (is_identifier(word)) return {Token::Form::name, span, word};
        if (is_word_operator(word)) return {Token::Form::symbol, span, word};
        return {Token::Form::literal, span, word,
                word == "unlimited" ? Value(Duration::unlimited()) : Value(word == "true")};
    }
    for (const std::string_view symbol : {"==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%",
                                          "(", ")", "[", "]", ",", "."}) {
        if (rest.starts_with(symbol)) return {Token::Form::symbol, {offset, symbol.size()}, symbol};
    }
    throw stray_character(rest, offset);
}

}  // namespace slurmgate::expr
