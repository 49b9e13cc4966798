// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "common/yaml/node.hpp"

// Names the cause of the mistakes that people make in YAML, and shows the corrected line.
namespace slurmgate::yaml {

/// The cause of a syntax error that the parser met at `place`, which may be lines further down.
Diagnostic explain_syntax_error(const Place& place, const std::string& parser_message);

/// An invisible character in the indentation or after a key, which changes the nesting.
std::optional<Diagnostic> find_odd_space(const std::shared_ptr<const SourceFile>& file);

/// Where the quoted scalar that opens at `start` closes, or `npos`.
std::size_t closing_quote(std::string_view text, std::size_t start);

/// "write: LINE", with the value on the line at `place` in quotes; "" if that changes nothing.
std::string quoting_help(const Place& place);

/// Reports a ` #` that cut a message or an expression short, as in `see ticket #12`.
void check_not_cut_by_comment(const Node& scalar, Diagnostics& diagnostics);

}  // namespace slurmgate::yaml
