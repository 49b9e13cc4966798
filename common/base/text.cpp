// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/text.hpp"

#include <fmt/format.h>

#include <cwchar>
#include <locale>
#include <numeric>
#include <unordered_set>

namespace slurmgate {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> older(to.size() + 1);
    std::vector<std::size_t> previous(to.size() + 1);
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(previous.begin(), previous.end(), 0);
    for (std::size_t i = 1; i <= from.size(); ++i) {
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            const std::size_t replace = previous[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replace});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
        std::swap(older, previous);
        std::swap(previous, row);
    }
    return previous[to.size()];
}

}  // namespace

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

Strings split(std::string_view text, std::string_view separators) {
    Strings pieces;
    while (!text.empty()) {
        const auto end = std::min(text.find_first_of(separators), text.size());
        if (const auto piece = trim(text.substr(0, end)); !piece.empty()) {
            pieces.emplace_back(piece);
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
    std::string result;
    for (const auto& piece : pieces) {
        if (&piece != &pieces.front()) result += separator;
        result += piece;
    }
    return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    if (from.empty()) return std::string(text);
    std::string result;
    for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

bool is_alphanumeric(std::string_view text, std::string_view also) {
    return std::all_of(text.begin(), text.end(), [&](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               contains(also, c);
    });
}

Names without(Names names, const Names& others) {
    const std::unordered_set<std::string_view> left_out(others.begin(), others.end());
    std::erase_if(names, [&](const std::string& name) { return left_out.contains(name); });
    return names;
}

void drop_repeated(Names& names) {
    if (names.size() < 2) return;
    std::unordered_set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
}

std::string counted(unsigned long long count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_few(Names names, std::size_t most) {
    if (names.size() <= most) return join(names);
    const auto others = names.size() - most;
    names.resize(most);
    return fmt::format("{} and {} more", join(names), others);
}

std::string printable(std::string_view text) {
    std::string result;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (c == '\n') {
            result += "\\n";
        } else if (byte < 0x20 || byte == 0x7f) {
            result += fmt::format("\\x{:02x}", byte);
        } else {
            result += c;
        }
    }
    return result;
}

std::size_t find_invalid_utf8(std::string_view text) {
    struct Decoder : std::codecvt<char16_t, char8_t, std::mbstate_t> {};
    static const Decoder decoder;
    std::mbstate_t state{};
    const auto* begin = reinterpret_cast<const char8_t*>(text.data());
    const auto valid = static_cast<std::size_t>(
        decoder.length(state, begin, begin + text.size(), text.size() + 1));
    // The decoder lets encoded surrogates through.
    const auto decoded = text.substr(0, valid);
    for (auto at = decoded.find('\xED'); at < valid; at = decoded.find('\xED', at + 1)) {
        if (static_cast<unsigned char>(text[at + 1]) >= 0xA0) return at;
    }
    return valid == text.size() ? std::string_view::npos : valid;
}

std::string closest(std::string_view word, const Names& candidates) {
    constexpr std::size_t longest_name = 64;
    if (word.size() > longest_name) return {};
    const std::string wanted = lower(word);
    std::string best;
    std::size_t best_distance = word.size() / 3 + 2;
    for (const auto& candidate : candidates) {
        if (candidate.size() > longest_name) continue;
        const auto distance = edit_distance(wanted, lower(candidate));
        if (distance < best_distance && distance < word.size()) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

}  // namespace slurmgate
