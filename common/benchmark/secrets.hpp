// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string_view>

#include "common/base/text.hpp"

// What a report must not quote.
namespace slurmgate::benchmark {

constexpr const char* hidden_secret = "***";

/// `--api-key`, `HF_TOKEN` and `dbPassword` do, but `--tokens` and `--passes` do not.
bool names_secret(std::string_view name);

/// The words of a command, with `***` for whatever looks like a secret. That includes the value of
/// each of `variables` whose name suggests one. A word is cut at `longest_word` bytes.
Arguments without_secrets(Arguments words, const Strings& variables, std::size_t longest_word);

/// This process's, as NAME=VALUE.
Strings own_variables();

}  // namespace slurmgate::benchmark
