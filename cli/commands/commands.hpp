// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/commands/doctor/doctor.hpp"
#include "cli/commands/explain.hpp"
#include "cli/commands/import/import.hpp"
#include "cli/commands/install/install.hpp"
#include "cli/commands/limits/limits.hpp"
#include "cli/commands/metrics/metrics.hpp"
#include "cli/commands/replay/replay.hpp"
#include "cli/commands/report/report.hpp"
#include "cli/commands/run/run.hpp"
#include "cli/commands/snapshot/snapshot.hpp"
#include "cli/commands/statement/statement.hpp"
#include "cli/commands/test/test.hpp"
#include "cli/invocation/command.hpp"

// Each subcommand is defined in the file of its name, or in the folder of its name.
namespace slurmgate {

Command check_command();
Command plan_command();
Command apply_command();
Command deploy_command();
Command conf_command();
Command schema_command();
Command complete_command();
Command balance_command();
Command settle_command();
Command prepare_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
    return {check_command(),  test_command(),    explain_command(),  install_command(),
            import_command(), plan_command(),    apply_command(),    deploy_command(),
            conf_command(),   settle_command(),  balance_command(),  statement_command(),
            limits_command(), why_command(),     snapshot_command(), replay_command(),
            doctor_command(), metrics_command(), prepare_command(),  run_command(),
            report_command(), schema_command(),  complete_command()};
}

}  // namespace slurmgate
