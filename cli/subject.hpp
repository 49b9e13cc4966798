// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Whose view of which cluster a subcommand takes: `--user`, `--group`, `--offline` and `--cluster`.
#include <functional>

#include "cli/command.hpp"
#include "common/facts/facts.hpp"

namespace slurmgate {

std::vector<Parameter> subject_parameters();

/// Calls `use` with the facts that those parameters describe.
Result<Exit> with_subject_facts(const Policy& policy, Invocation& invocation,
                                const std::function<Result<Exit>(Facts&)>& use);

}  // namespace slurmgate
