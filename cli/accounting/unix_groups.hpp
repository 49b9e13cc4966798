// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <set>

#include "common/policy/site.hpp"

namespace slurmgate {

struct UnixGroup {
    std::set<std::string> members;
    /// Why its members are unknown, such as "does not exist"; or "".
    std::string trouble;
};

/// What the system's directory says of the groups and users that a policy names.
struct Directory {
    std::map<std::string, UnixGroup> groups;
    /// Why Slurm could not serve a user, for those that it could not.
    std::map<std::string, Diagnostic> unusable_users;
};

/// `enrolled` are the database's users. They are looked up by name, since some directories cannot
/// be listed.
Directory read_directory(const Site& site, const std::vector<Account>& former,
                         const std::set<std::string>& enrolled, bool slurm_keeps_case,
                         Diagnostics& diagnostics);

}  // namespace slurmgate
