// SPDX-License-Identifier: GPL-2.0-or-later
// The shells' completion scripts ask here, so that they know every subcommand and option.
#include "cli/commands/commands.hpp"

namespace slurmgate {
namespace {

// The last of `words` is the one being typed. An empty result means that the shell offers files.
Names candidates(const Arguments& words) {
    Command command{.subcommands = all_commands()};
    bool wants_value = false;
    for (auto word = words.begin(); word + 1 != words.end(); ++word) {
        if (*word == "--") {
            // As in "sbatch|salloc|srun ARGS".
            return word + 2 == words.end()
                       ? split(command.trailing.substr(0, command.trailing.find(' ')), "|")
                       : Names();
        }
        const Command* inner = wants_value ? nullptr : find_named(command.subcommands, *word);
        const Parameter* option = find_named(command.parameters, *word);
        wants_value = *word == "-f" || *word == "--file" ||
                      (option != nullptr && option->kind != Parameter::Kind::flag);
        if (inner != nullptr) command = Command(*inner);
    }
    if (wants_value) return {};
    if (!words.back().starts_with('-')) return names_of(command.subcommands);
    Names options = names_of(command.parameters);
    options.insert(options.end(), {"--file", "--json", "--help"});
    return options;
}

Result<Exit> complete(Invocation& invocation) {
    Names matching = candidates(invocation.trailing);
    std::erase_if(matching,
                  [&](const auto& word) { return !word.starts_with(invocation.trailing.back()); });
    for (const auto& word : matching) invocation.print("{}\n", word);
    invocation.document.set("candidates", matching);
    return Exit::fine;
}

}  // namespace

Command complete_command() {
    return {.name = "complete",
            .help = "List what the last word may become, for the shells' completion",
            .trailing = "WORDS",
            .run = complete};
}

}  // namespace slurmgate
