// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/members.hpp"

namespace slurmgate {
namespace {

using Users = std::set<std::string>;

class MemberResolver {
  public:
    MemberResolver(const Directory& directory, const Records& actual, const History& history,
                   bool removes_many, Diagnostics& diagnostics)
        : directory_(directory),
          history_(history),
          removes_many_(removes_many),
          diagnostics_(diagnostics) {
        for (const auto& [id, values] : actual) {
            if (id.kind == RecordId::Kind::user) enrolled_[id.name].insert(id.user);
        }
        for (const auto& [where, values] : history.overrides) {
            if (where.second == setting::submitted)
                closed_[where.first.name].insert(where.first.user);
        }
    }

    AccountMembers members_of(const Account& account) {
        const auto known = history_.accounts.find(account.name);
        const MemberHistory past =
            known != history_.accounts.end() ? known->second : MemberHistory();
        AccountMembers members{.keeps_all = account.has_external_members,
                               .history = present(account, past)};
        Users named = members.history.listed;
        named.insert(members.history.from_groups.begin(), members.history.from_groups.end());
        for (const auto& user : past.from_groups) {
            if (!named.contains(user) && enrolled_[account.name].contains(user))
                members.leavers.insert(user);
        }
        members.held_back = why_unknown(account);
        if (members.held_back.empty() && !removes_many_)
            members.held_back = why_suspect(account, past, members, named);
        if (!members.held_back.empty()) {
            named = members.history.listed;
            members.keeps_all = true;
            members.leavers.clear();
            members.history = {past.from_groups, named, past.group_sizes};
        }
        for (const auto& user : closed_[account.name]) {
            if (!named.contains(user)) members.leavers.insert(user);
        }
        for (const auto& user : named) enrol(user, account, past, members);
        return members;
    }

    /// A twin has the members of its account.
    AccountMembers twin_members(const Account& twin, AccountMembers members) {
        if (twin.users.empty() && twin.groups.empty() && !twin.has_external_members)
            return {.leavers = members.leavers};
        for (const auto& user : twin.has_external_members ? enrolled_[twin.twin_of] : Users()) {
            if (!members.leavers.contains(user) && !enrolled_[twin.name].contains(user))
                add_once(members.governed, user);
        }
        members.held_back.clear();
        return members;
    }

  private:
    MemberHistory present(const Account& account, const MemberHistory& past) const {
        MemberHistory now;
        for (const auto& user : account.users) {
            now.listed.insert(user.name);
            // Such a user still counts as a leaver once the policy no longer lists them.
            if (past.from_groups.contains(user.name)) now.from_groups.insert(user.name);
        }
        for (const auto& name : account.groups) {
            const Users& users = directory_.groups.at(name).members;
            now.from_groups.insert(users.begin(), users.end());
            now.group_sizes[name] = users.size();
        }
        return now;
    }

    std::string why_unknown(const Account& account) const {
        for (const auto& name : account.groups) {
            if (const auto& trouble = directory_.groups.at(name).trouble; !trouble.empty())
                return fmt::format("the Unix group {} {}", name, trouble);
        }
        return {};
    }

    std::string why_suspect(const Account& account, const MemberHistory& past,
                            const AccountMembers& members, const Users& named) {
        const bool has_others = !std::ranges::includes(named, enrolled_[account.name]);
        for (const auto& name : account.groups) {
            const Count size = directory_.groups.at(name).members.size();
            const auto before = past.group_sizes.find(name);
            const bool is_known = before != past.group_sizes.end();
            if (size == 0 && (is_known ? before->second > 0 : has_others))
                return fmt::format("the Unix group {} is empty", name);
            if (is_known && size < before->second &&
                is_mass_loss(before->second - size, before->second))
                return fmt::format("the Unix group {} has shrunk from {} members to {}", name,
                                   before->second, size);
        }
        if (!is_mass_loss(members.leavers.size(), past.from_groups.size())) return {};
        return fmt::format("{} of the {} members from its groups would lose access",
                           members.leavers.size(), past.from_groups.size());
    }

    void enrol(const std::string& user, const Account& account, const MemberHistory& past,
               AccountMembers& members) {
        const bool is_enrolled = enrolled_[account.name].contains(user);
        if (const auto unusable = directory_.unusable_users.find(user);
            unusable != directory_.unusable_users.end()) {
            diagnostics_.warning(account.place,
                                 fmt::format("user '{}' is not enrolled in account {}: {}", user,
                                             account.name, unusable->second.message),
                                 unusable->second.help);
            members.kept.insert(user);
            // They are to be enrolled once that is possible.
            if (!is_enrolled && !past.listed.contains(user)) members.history.listed.erase(user);
            if (!is_enrolled && !past.from_groups.contains(user))
                members.history.from_groups.erase(user);
            return;
        }
        const bool had_turn =
            is_enrolled || past.listed.contains(user) || past.from_groups.contains(user);
        if (!account.has_external_members || !had_turn) members.governed.push_back(user);
    }

    const Directory& directory_;
    const History& history_;
    bool removes_many_;
    Diagnostics& diagnostics_;
    /// Both by account.
    std::map<std::string, Users> enrolled_;
    std::map<std::string, Users> closed_;
};

}  // namespace

bool is_mass_loss(std::size_t lost, std::size_t total) {
    constexpr std::size_t fewest = 3;
    return lost >= fewest && 2 * lost > total;
}

std::vector<Account> former_accounts(const Site& site, const Records& actual,
                                     const History& history) {
    const Names declared = names_of(site.accounts);
    const std::set<std::string> present(declared.begin(), declared.end());
    std::vector<Account> former;
    for (const auto& [name, past] : history.accounts) {
        if (present.contains(name) || !actual.contains(RecordId::of_account(name))) continue;
        Account& account = former.emplace_back(Account{.name = name});
        for (const auto& [group, size] : past.group_sizes) account.groups.push_back(group);
        for (const auto& user : past.listed) account.users.push_back({.name = user});
    }
    return former;
}

MembersByAccount resolve_members(const std::vector<Account>& accounts, const Directory& directory,
                                 const Records& actual, const History& history, bool removes_many,
                                 Diagnostics& diagnostics) {
    MemberResolver resolver(directory, actual, history, removes_many, diagnostics);
    MembersByAccount membership;
    for (const auto& account : accounts) {
        membership[account.name] =
            account.twin_of.empty()
                ? resolver.members_of(account)
                : resolver.twin_members(account, membership.at(account.twin_of));
    }
    return membership;
}

}  // namespace slurmgate
