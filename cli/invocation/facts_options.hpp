// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// Whose view of which cluster a subcommand takes: `--user`, `--group`, `--offline` and `--cluster`.
#include <functional>

#include "cli/invocation/command.hpp"
#include "common/base/directory.hpp"
#include "common/job/facts.hpp"

namespace slurmgate {

std::vector<Parameter> facts_parameters();

/// Calls `use` with the facts that those parameters describe.
Result<Exit> with_chosen_facts(const Policy& policy, Invocation& invocation,
                               const std::function<Result<Exit>(Facts&)>& use);

/// The one that `--user` names, or else the caller, who must exist on this host.
Result<UnixUser> chosen_unix_user(const Invocation& invocation);

}  // namespace slurmgate
