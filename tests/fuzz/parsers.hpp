// SPDX-License-Identifier: GPL-2.0-or-later
// What libFuzzer and the default suite both run. An input's first line names a parser, and the
// rest is its text.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/text.hpp"

namespace slurmgate::fuzz {

struct Parser {
    std::string_view name;
    /// Throws if the parser does, or if its answer lacks a property.
    void (*check)(std::string_view text);
};
using Parsers = std::vector<Parser>;

Parsers policy_parsers();
Parsers request_parsers();
Parsers record_parsers();
Parsers value_parsers();
const Parsers& all_parsers();

void feed(std::string_view input);

/// The inputs in `seeds/TARGET.txt`, where each starts with a line `=== PARSER`.
Names seeds_of(const std::string& target);

void require(bool holds, std::string_view property, std::string_view call = {});
void require_equal(std::string_view left, std::string_view right, std::string_view property);

/// A text's further files, each after a line `--- NAME`. What comes before them is named `first`.
using Files = std::map<std::string, std::string>;
Files files_in(std::string_view text, const std::string& first);

/// `NAME=VALUE` lines.
std::map<std::string, std::string> variables_in(std::string_view text);

/// Puts `files_in(text, first)` in a directory of their own, until the next call, and returns the
/// path of the first. Slashes become underscores, so that no file can name one outside.
std::string on_disk(std::string_view text, const std::string& first);

}  // namespace slurmgate::fuzz
