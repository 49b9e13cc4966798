// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/calendar.hpp"
#include "common/base/diagnostic.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// An entry of `exceptions`: it lifts rules and grants QOS until it ends.
struct PolicyException {
    Place place;
    /// It is for those whom all three name. An empty list names everybody.
    Names users;
    Names accounts;
    Names groups;
    /// The first instant at which it is over.
    Instant until;
    std::string reason;
    /// The names of rules.
    Names skip;
    Names qos;

    bool is_over(Instant now) const { return now >= until; }

    /// The user's groups may take a look-up, so `groups_of_user` is called only if they matter.
    template <class Groups>
    bool covers(const std::string& user, const std::string& account, Groups groups_of_user) const {
        if (!users.empty() && !contains(users, user)) return false;
        if (!accounts.empty() && !contains(accounts, account)) return false;
        if (groups.empty()) return true;
        const Names& own = groups_of_user();
        return std::ranges::find_first_of(groups, own) != groups.end();
    }
};

}  // namespace slurmgate
