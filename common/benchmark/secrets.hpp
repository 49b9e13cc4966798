// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "common/base/text.hpp"

// What a report must not quote.
namespace slurmgate::benchmark {

constexpr const char* hidden_secret = "***";

/// `--api-key`, `HF_TOKEN` and `dbPassword` do, but `--tokens` and `--passes` do not.
bool names_secret(std::string_view name);

class Secrets {
  public:
    /// Knows those among this process's variables.
    Secrets();

    /// Also those that a command sets, as in `--export=ALL,TOKEN=x`.
    Secrets& add_those_of(const Arguments& command);

    /// The words of a command, with `***` for the known secrets and for whatever looks like one. A
    /// word is cut at 2,000 bytes.
    Arguments hidden_in(Arguments words) const;

  private:
    void add(std::string_view assignment);

    Strings values_;
};

}  // namespace slurmgate::benchmark
