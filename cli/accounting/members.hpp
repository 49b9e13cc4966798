// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/history.hpp"
#include "cli/accounting/unix_groups.hpp"

namespace slurmgate {

/// Who is to be in one account.
struct AccountMembers {
    /// They get their associations as the policy describes them.
    Names governed;
    /// They have left the account's groups, and their associations are to be closed.
    std::set<std::string> leavers;
    /// The policy names them, but their associations stay as they are.
    std::set<std::string> kept;
    /// So do all others, since the account is held back or managed by somebody else.
    bool keeps_all = false;
    /// Why the account's members are held back, or "".
    std::string held_back;
    /// For the next run.
    MemberHistory history;

    bool keeps(const std::string& user) const { return keeps_all || kept.contains(user); }
};

/// By the account's name.
using MembersByAccount = std::map<std::string, AccountMembers>;

/// Whether so many going at once looks like an accident.
bool is_mass_loss(std::size_t lost, std::size_t total);

/// The accounts that an earlier policy declared and that still exist, with their groups and users.
std::vector<Account> former_accounts(const Site& site, const Records& actual,
                                     const History& history);

/// With `removes_many`, only an account whose groups cannot be read is held back.
MembersByAccount resolve_members(const std::vector<Account>& accounts, const Directory& directory,
                                 const Records& actual, const History& history, bool removes_many,
                                 Diagnostics& diagnostics);

}  // namespace slurmgate
