// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/benchmark/environment.hpp"
#include "common/benchmark/options.hpp"

namespace slurmgate::benchmark {

/// The options given to a job or step, still as text.
///
/// They come in three layers: what the enclosing job handed down, variables, and flags. A later
/// layer wins, and one that says `--benchmark=off` drops what can be inherited. The result travels
/// to the nodes and to nested steps in SLURM_* variables, which Slurm keeps even under
/// --export=NONE.
class Request {
  public:
    /// Reads the first two layers: inherited options and variables.
    static Request from(const Environment& environment);

    /// `text` is null for a bare flag.
    void add_flag(const Option& option, const char* text);
    void override_with(const Request& later);
    /// Steps may start in another directory, and no shell expands the `~` in `--option=~/x`.
    void make_paths_absolute(const std::string& directory, const std::string& home);
    /// Replaces whatever options `environment` held.
    void store(Environment& environment) const;
    /// Removes the options of this scope, and returns the flags of those that were set.
    Names drop(Option::Scope scope);

    bool empty() const { return given_.empty(); }
    const std::string* text_of(const Option& option) const;
    /// A bad value is left out and described in `problems`.
    RunOptions parse(const PluginConfig& config, Messages& problems) const;

  private:
    struct Given {
        const Option* option;
        std::string text;
    };

    void set(const Option& option, std::string text);

    std::vector<Given> given_;
};

/// Unsets the options of `Scope::command`, so that child processes do not repeat the hooks, the
/// staging or the report.
void forget_command_options(Environment& environment);

/// "NAME=VALUE: REASON", safe to print.
std::string describe_bad_value(std::string_view name, std::string_view text,
                               std::string_view reason);

}  // namespace slurmgate::benchmark
