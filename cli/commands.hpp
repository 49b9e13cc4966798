// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/command.hpp"

// Each subcommand is defined in the file of its name.
namespace slurmgate {

/// In the order of the help.
inline std::vector<Command> all_commands() {
    std::vector<Command> commands;
    return commands;
}

}  // namespace slurmgate
