// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/diagnostic.hpp"
#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/base/text.hpp"

// What every subcommand shares: how it is described, how it reads its arguments, how it answers.
namespace slurmgate {

struct Policy;
class Sources;

enum class Exit { fine = 0, finding = 1, could_not_run = 2 };

/// One run of the command.
class Invocation {
  public:
    std::string policy_path;
    bool json = false;
    /// By `Parameter::name`; only those that were given.
    std::map<std::string, Names, std::less<>> arguments;
    /// The words after `--`.
    Arguments trailing;
    /// With --json this is printed when the run ends, however it ends, so there is always exactly
    /// one document. A subcommand only adds members.
    Json document = Json::object({{"format", 1}});

    bool has(std::string_view name) const { return arguments.contains(name); }
    std::optional<std::string> value(std::string_view name) const;
    Strings values(std::string_view name) const;

    /// Prints to stdout, adding no newline. Silent with --json.
    template <class... Args>
    void print(fmt::format_string<Args...> format, Args&&... args) const {
        print_text(fmt::format(format, std::forward<Args>(args)...));
    }
    /// To stderr, or with --json to the document's `diagnostics`.
    void report(const Diagnostics& diagnostics);
    /// To stderr, or with --json to the document's `error`. Returns `exit`.
    Exit fail(Exit exit, std::string_view message);

    /// Loads `policy_path` and reports its diagnostics. The error is the exit code to return:
    /// `could_not_run` for an unreadable file, and `finding` for an invalid one.
    tl::expected<std::shared_ptr<const Policy>, Exit> load_policy();
    tl::expected<std::shared_ptr<const Policy>, Exit> load_policy(Sources& sources);

    /// Prints the document if one is due, and gives the process's exit code.
    int finish(Exit exit) const;

  private:
    void print_text(std::string_view text) const;
};

struct Parameter {
    enum class Kind { flag, option, repeatable, positional, positionals };

    Kind kind = Kind::flag;
    /// `--yes`, or for a positional `FILE`.
    std::string name;
    std::string help;
    /// What the help calls an option's value: `USER`.
    std::string value_name;
    bool required = false;
};

struct Command {
    std::string name;
    std::string help;
    std::vector<Parameter> parameters;
    /// What the help calls the words after `--`, such as `sbatch ARGS`. If set, they are required.
    std::string trailing;
    /// A command has either these or `run`.
    std::vector<Command> subcommands;
    /// A failure is printed, and exits with `could_not_run`.
    std::function<Result<Exit>(Invocation&)> run;
};

}  // namespace slurmgate
