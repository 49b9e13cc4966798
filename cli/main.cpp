// SPDX-License-Identifier: GPL-2.0-or-later
// The only file that includes CLI11, which is slow to compile.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "cli/commands/commands.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/paths.hpp"

namespace slurmgate {
namespace {

Invocation* unfinished = nullptr;

/// libslurm ends the process with code 1 on a fatal error, but our 1 means a finding.
void report_libslurm_exit() {
    if (unfinished == nullptr) return;
    _exit(unfinished->finish(unfinished->fail(
        Exit::could_not_run,
        fmt::format("Slurm's library gave up, for the reason that it printed on stderr; check {}",
                    slurm_conf_path()))));
}

void declare(CLI::App& app, const Parameter& parameter) {
    using Kind = Parameter::Kind;
    if (parameter.kind == Kind::flag) {
        app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
        return;
    }
    auto* option = app.add_option(parameter.name)->description(parameter.help);
    option->type_name(parameter.value_name)->required(parameter.required);
    if (parameter.kind == Kind::repeatable) option->take_all();
    if (parameter.kind == Kind::positionals) option->expected(1, -1)->allow_extra_args();
}

void declare(CLI::App& app, const Command& command, Invocation& invocation) {
    app.add_option("-f,--file", invocation.policy_path,
                   "The policy (default: slurmgate.yaml beside slurm.conf)")
        ->type_name("POLICY");
    app.add_flag("--json")->description("Print one JSON document")->disable_flag_override();
    for (const auto& parameter : command.parameters) declare(app, parameter);
    if (!command.trailing.empty()) app.footer("End the command line with: -- " + command.trailing);
    app.require_subcommand(0, 1);
    for (const auto& subcommand : command.subcommands) {
        declare(*app.add_subcommand(subcommand.name, subcommand.help), subcommand, invocation);
    }
}

Result<Exit> dispatch(const CLI::App& app, const Command& command, Invocation& invocation) {
    for (const auto& parameter : command.parameters) {
        const auto* option = app.get_option(parameter.name);
        if (option->count() > 0) invocation.arguments[parameter.name] = option->results();
    }
    for (const auto& subcommand : command.subcommands) {
        const auto* chosen = app.get_subcommand(subcommand.name);
        if (chosen->parsed()) return dispatch(*chosen, subcommand, invocation);
    }
    if (!command.run) {
        return failure("name a subcommand: {}; see --help", join(names_of(command.subcommands)));
    }
    if (command.trailing.empty() && !invocation.trailing.empty()) {
        return failure("{} takes nothing after --", command.name);
    }
    if (!command.trailing.empty() && invocation.trailing.empty()) {
        return failure("{} needs a command line: {} -- {}", command.name, command.name,
                       command.trailing);
    }
    return command.run(invocation);
}

/// CLI11 only lists the words that it did not expect.
std::string describe_extras(const CLI::App& app, const Command& command) {
    for (const auto& subcommand : command.subcommands) {
        const auto* chosen = app.get_subcommand(subcommand.name);
        if (chosen->parsed() && app.remaining().empty())
            return describe_extras(*chosen, subcommand);
    }
    if (app.remaining().empty()) return "too many arguments; see --help";
    const auto word = app.remaining().front();
    auto known = names_of(command.subcommands);
    for (const auto& parameter : command.parameters) known.push_back(parameter.name);
    known.insert(known.end(), {"--file", "--json", "--help"});
    auto help = did_you_mean(word, known);
    if (help.empty() && word.ends_with(".yaml")) help = "name the policy with -f " + word;
    if (help.empty()) {
        help = command.trailing.empty() ? "see --help" : "end the line with -- " + command.trailing;
    }
    return fmt::format("{} does not take '{}'; {}", command.name, printable(word), help);
}

Result<Exit> parse_and_run(Arguments words, Invocation& invocation) {
    if (const auto dashes = std::find(words.begin(), words.end(), "--"); dashes != words.end()) {
        invocation.trailing.assign(dashes + 1, words.end());
        words.erase(dashes, words.end());
    }
    // Known before parsing, since a usage error is a JSON document too.
    invocation.json = contains(words, "--json");
    invocation.policy_path = installed_policy_path();

    const Command root{.name = "slurmgate",
                       .help = "Govern a Slurm cluster's jobs, QOS and accounts from one policy",
                       .subcommands = all_commands()};
    CLI::App app(root.help, root.name);
    declare(app, root, invocation);
    app.set_version_flag("--version", fmt::format("slurmgate {} (built for Slurm {})",
                                                  SLURMGATE_VERSION, built_for_slurm()));
    app.footer("Exit code: 0 fine, 1 a finding, 2 could not run.");
    try {
        std::reverse(words.begin(), words.end());
        app.parse(words);
    } catch (const CLI::CallForVersion& version) {
        invocation.document.set("version", SLURMGATE_VERSION).set("slurm", built_for_slurm());
        invocation.print("{}\n", version.what());
        return Exit::fine;
    } catch (const CLI::Success&) {
        invocation.document.set("help", app.help());
        invocation.print("{}", app.help());
        return Exit::fine;
    } catch (const CLI::ExtrasError&) {
        return tl::make_unexpected(describe_extras(app, root));
    } catch (const CLI::ParseError& error) {
        return failure("{}; see --help", printable(error.what()));
    }
    return dispatch(app, root, invocation);
}

Exit run(Arguments words, Invocation& invocation) {
    try {
        const auto exit = parse_and_run(std::move(words), invocation);
        return exit ? *exit : invocation.fail(Exit::could_not_run, exit.error());
    } catch (const std::exception& error) {
        return invocation.fail(Exit::could_not_run, error.what());
    }
}

}  // namespace
}  // namespace slurmgate

int main(int argc, char** argv) {
    using namespace slurmgate;
    Invocation invocation;
    unfinished = &invocation;
    std::atexit(report_libslurm_exit);
    const auto exit = run(Names(argv + 1, argv + argc), invocation);
    unfinished = nullptr;
    return invocation.finish(exit);
}
