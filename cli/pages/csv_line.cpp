// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/pages/csv_line.hpp"

#include <re2/re2.h>

namespace slurmgate::reporting {
namespace {

std::string cell(const std::string& raw) {
    static const RE2 negative_number(R"(-(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)");
    // A spreadsheet that splits at semicolons, as is usual in Europe, ignores our quotes.
    static const RE2 formula(R"((^|[;\n])([\s"]*[-=+@]))", RE2::Latin1);
    if (RE2::FullMatch(raw, negative_number)) return raw;
    // Of the control characters only the line feed is kept; CSV is also read on terminals.
    std::string text;
    for (const char c : raw) text += c == '\n' ? "\n" : printable({&c, 1});
    RE2::GlobalReplace(&text, formula, R"(\1'\2)");
    if (text.find_first_of(",;\"\n") == text.npos && trim(text) == text) return text;
    return '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string csv_line(Strings cells) {
    for (auto& text : cells) text = cell(text);
    return join(cells, ",") + "\r\n";
}

}  // namespace slurmgate::reporting
