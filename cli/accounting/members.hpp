// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>

#include "common/policy/site.hpp"

namespace slurmgate {

/// The users of each account, by its name.
using MembersByAccount = std::map<std::string, Names>;

/// Asks the system's directory. A user whom Slurm could not serve is left out with a warning. An
/// unknown group is an error, since going on could change its members' default accounts.
Result<MembersByAccount> resolve_members(const Site& site, bool slurm_keeps_case,
                                         Diagnostics& diagnostics);

}  // namespace slurmgate
