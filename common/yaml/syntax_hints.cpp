// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/yaml/syntax_hints.hpp"

#include <re2/re2.h>

#include "common/base/text.hpp"

namespace slurmgate::yaml {
namespace {

constexpr auto npos = std::string_view::npos;
// No line that a person typed is longer, and the searches below are not linear.
constexpr std::size_t longest_line = 2000;

std::string in_quotes(std::string_view value) {
    if (value.find_first_of("\"\\") == npos) return "\"" + std::string(value) + "\"";
    return "'" + replace_all(value, "'", "''") + "'";
}

bool opens_quote(std::string_view value) {
    return value.starts_with('"') || value.starts_with('\'');
}

// Where the bracket or quote that `value` starts with closes, or npos.
std::size_t end_of_opening(std::string_view value) {
    int depth = 0;
    for (std::size_t at = 0; at < value.size(); ++at) {
        if (opens_quote(value.substr(at)) &&
            (at == 0 || contains(std::string_view(" [{,"), value[at - 1]))) {
            at = closing_quote(value, at);
            if (at == npos) return npos;
        }
        if (value[at] == '[' || value[at] == '{') ++depth;
        if (value[at] == ']' || value[at] == '}') --depth;
        if (depth == 0) return at;
    }
    return npos;
}

bool is_enclosed(std::string_view value) {
    return value.find_first_of("\"'[{") == 0 && end_of_opening(value) == value.size() - 1;
}

// `{a: x,y, b: n[1-2]}` with quotes around each value that needs them.
std::string quote_flow_values(std::string_view map) {
    static const RE2 key(R"(\s*[\w.-]+:\s+)");
    static const RE2 next_key(R"(,\s*[\w.-]+:\s)");
    std::string corrected = "{";
    re2::StringPiece rest(map.data() + 1, map.size() - 2);
    while (!rest.empty()) {
        const char* start = rest.data();
        if (!RE2::Consume(&rest, key)) return std::string(map);
        corrected.append(start, rest.data());
        const std::string_view tail(rest.data(), rest.size());
        const auto skip = tail.find_first_of("\"'[{") == 0 ? end_of_opening(tail) : 0;
        re2::StringPiece found;
        const bool more =
            skip != npos && next_key.Match(rest, skip, rest.size(), RE2::UNANCHORED, &found, 1);
        const auto length =
            more ? static_cast<std::size_t>(found.data() - rest.data()) : rest.size();
        const auto value = trim(tail.substr(0, length));
        if (is_enclosed(value)) {
            corrected += value.starts_with('{') ? quote_flow_values(value) : std::string(value);
        } else {
            const bool plain = value.find_first_of(",[]{}?") == npos && value.find(": ") == npos;
            corrected += plain ? std::string(value) : in_quotes(value);
        }
        if (more) corrected += ',';
        rest.remove_prefix(length + (more ? 1 : 0));
    }
    return corrected + "}";
}

// A line, split into its `- key: `, its value, and a comment that is clearly meant as one.
struct Line {
    std::string head;
    std::string value;
    std::string comment;

    explicit Line(const std::string& text) {
        static const RE2 parts(R"((\s*(?:- +)*(?:[\w.-]+: +)?)(.*?)(\s\s+#\s.*)?\s*)");
        if (text.size() <= longest_line) RE2::FullMatch(text, parts, &head, &value, &comment);
    }

    std::string corrected() const {
        const bool flow_map = value.starts_with('{') && is_enclosed(value) && contains(value, ':');
        return head + (flow_map ? quote_flow_values(value) : in_quotes(value)) + comment;
    }

    // Why YAML cannot read the value, or "".
    std::string fault() const {
        if (trim(head).empty() || value.empty() || value.starts_with('#')) return {};
        if (opens_quote(value) && closing_quote(value, 0) == npos) {
            return "this quote is not closed on its line";
        }
        if (value.starts_with('{') && is_enclosed(value)) {
            if (corrected() == head + value + comment) return {};
            return "a value inside {...} needs quotes if it holds a comma, a bracket, '?' or ': '";
        }
        if (value.find_first_of("\"'[{") == 0) {
            const auto end = end_of_opening(value);
            const auto after = end == npos ? "" : trim(std::string_view(value).substr(end + 1));
            if (after.empty() || after.starts_with('#') || after == "," || after.starts_with(':'))
                return {};
        }
        if (value.find_first_of("\"'[{!*@`%") == 0) {
            return "a value that starts with " + value.substr(0, 1) + " needs quotes around it all";
        }
        const bool keyed = trim(head).ends_with(':');
        const auto uncommented = trim(std::string_view(value).substr(0, value.find(" #")));
        if (keyed && (uncommented.find(": ") != npos || uncommented.ends_with(':'))) {
            return "a value that holds ': ' needs quotes";
        }
        return {};
    }
};

Place start_of_line(const Place& place) {
    const auto before = std::string_view(place.file->text).substr(0, place.offset);
    return {place.file, before.rfind('\n') + 1, 1};
}

std::optional<Diagnostic> mistake_on_line(const Place& start) {
    const std::string text = start.line_text();
    const auto tab = text.substr(0, text.find_first_not_of(" \t")).find('\t');
    if (tab != npos && !trim(text).empty()) {
        return Diagnostic{.place = Place{start.file, start.offset + tab, 1},
                          .message = "this line is indented with a tab",
                          .help = "YAML takes spaces only"};
    }
    const Line line(text);
    const std::string fault = line.fault();
    if (fault.empty()) return std::nullopt;
    const bool unclosed = opens_quote(line.value) && closing_quote(line.value, 0) == npos;
    return Diagnostic{
        .place = Place{start.file, start.offset + line.head.size(), line.value.size()},
        .message = fault,
        .help = unclosed ? "" : quoting_help(start)};
}

}  // namespace

std::size_t closing_quote(std::string_view text, std::size_t start) {
    const char quote = text[start];
    for (std::size_t at = start + 1; at < text.size(); ++at) {
        if (quote == '"' ? text[at] == '\\' : text.substr(at).starts_with("''")) {
            ++at;
        } else if (text[at] == quote) {
            return at;
        }
    }
    return npos;
}

std::string quoting_help(const Place& place) {
    const std::string text = place.line_text();
    const Line line(text);
    if (line.value.empty() || trim(line.corrected()) == trim(text)) return {};
    return "write: " + std::string(trim(line.corrected()));
}

Diagnostic explain_syntax_error(const Place& place, const std::string& parser_message) {
    constexpr int lines_to_search = 40;
    Place line = start_of_line(place);
    for (int count = 0; count < lines_to_search; ++count) {
        // Further up, only an open quote can be the cause.
        auto mistake = mistake_on_line(line);
        if (mistake && (count < 2 || mistake->help.empty())) return *mistake;
        if (line.offset == 0) break;
        line = start_of_line({line.file, line.offset - 1});
    }
    return {.place = place,
            .message = "this is not valid YAML: " + parser_message,
            .help = "check the indentation, and that each key is followed by ': '"};
}

std::optional<Diagnostic> find_odd_space(const std::shared_ptr<const SourceFile>& file) {
    static const RE2 odd(
        R"((?m)^[ -]*(?:[\w.-]+: *)?([\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}\x{FEFF}]))");
    const std::string& text = file->text;
    if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; }))
        return std::nullopt;
    re2::StringPiece found;
    if (!RE2::PartialMatch(text, odd, &found)) return std::nullopt;
    return Diagnostic{.place = Place{file, static_cast<std::size_t>(found.data() - text.data()), 1},
                      .message = "this is a non-breaking or other special space, not a plain one",
                      .help = "text pasted from a web page has them; type plain spaces instead"};
}

void check_not_cut_by_comment(const Node& scalar, Diagnostics& diagnostics) {
    if (!scalar.is_scalar() || scalar.quoted) return;
    const Place end = scalar.place_of(scalar.text.size(), 1);
    const auto after = std::string_view(end.file->text).substr(end.offset, 3);
    if (!after.starts_with(" #")) return;
    const Place hash{end.file, end.offset + 1, 1};
    const std::string message = "YAML takes ' #' as the start of a comment and drops the rest";
    if (after.size() == 3 && after[2] != ' ' && after[2] != '\n') {
        diagnostics.error(hash, message, quoting_help(hash));
    } else {
        diagnostics.warning(hash, message + "; put two spaces before a real comment",
                            quoting_help(hash));
    }
}

}  // namespace slurmgate::yaml
