// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <set>
#include <string>

#include "common/policy/site.hpp"

namespace slurmgate {

/// The users of each account, by its name.
using MembersByAccount = std::map<std::string, Names>;

/// Asks the system's directory. A user whom Slurm could not serve is left out with a warning. An
/// unknown group is an error, since going on could change its members' default accounts. `enrolled`
/// are the database's users. They are looked up by name, since some directories cannot be
/// enumerated.
Result<MembersByAccount> resolve_members(const Site& site, const std::set<std::string>& enrolled,
                                         bool slurm_keeps_case, Diagnostics& diagnostics);

}  // namespace slurmgate
