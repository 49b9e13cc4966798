// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string_view>

#include "common/base/text.hpp"

// What a report must not quote.
namespace slurmgate::benchmark {

constexpr const char* hidden_secret = "***";

/// By its name. `--api-key`, `HF_TOKEN` and `dbPassword` are, but `--tokens` and `--passes` are
/// not.
bool is_secret(std::string_view name, std::string_view value);

class Secrets {
  public:
    /// Knows those among this process's variables.
    Secrets();
    /// Or those in this list of NAME=VALUE, which ends in null.
    explicit Secrets(char* const* variables);

    /// Also those that a command sets, as in `--export=ALL,TOKEN=x`.
    Secrets& add_those_of(const Arguments& command);

    /// The words of a command, with `***` for the known secrets and for whatever looks like one. A
    /// word is cut at `longest_word` bytes.
    Arguments hidden_in(Arguments words, std::size_t longest_word) const;

  private:
    void add(std::string_view assignment);

    Strings values_;
};

}  // namespace slurmgate::benchmark
