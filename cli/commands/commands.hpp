// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/invocation/command.hpp"

// Each subcommand is defined in the file of its name.
namespace slurmgate {

Command check_command();
Command test_command();
Command explain_command();
Command install_command();
Command import_command();
Command plan_command();
Command apply_command();
Command conf_command();
Command schema_command();
Command complete_command();
Command balance_command();
Command snapshot_command();
Command replay_command();
Command doctor_command();
Command prepare_command();
Command run_command();
Command report_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
    return {check_command(),   test_command(),     explain_command(), install_command(),
            import_command(),  plan_command(),     apply_command(),   conf_command(),
            balance_command(), snapshot_command(), replay_command(),  doctor_command(),
            prepare_command(), run_command(),      report_command(),  schema_command(),
            complete_command()};
}

}  // namespace slurmgate
