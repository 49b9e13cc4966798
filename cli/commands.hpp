// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/command.hpp"

// Each subcommand is defined in the file of its name.
namespace slurmgate {

Command apply_command();
Command conf_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
    std::vector<Command> commands;
    commands.push_back(apply_command());
    commands.push_back(conf_command());
    return commands;
}

}  // namespace slurmgate
