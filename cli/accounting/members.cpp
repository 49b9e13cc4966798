// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/members.hpp"

#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <set>

#include "common/base/directory.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

class Resolver {
  public:
    Resolver(bool slurm_keeps_case, Diagnostics& diagnostics)
        : slurm_keeps_case_(slurm_keeps_case), diagnostics_(diagnostics) {}

    /// A group's entry does not list those who have it as their primary group.
    Result<> find_primary_members(const std::set<std::string>& enrolled) {
        const auto note = [&](const std::string& name, gid_t group) {
            if (existing_.insert(name).second) primary_members_[group].push_back(name);
        };
        setpwent();
        while (const passwd* user = getpwent()) note(user->pw_name, user->pw_gid);
        endpwent();
        for (const auto& name : enrolled) {
            if (existing_.contains(name)) continue;
            const auto user = find_user(name);
            if (!user) return tl::make_unexpected(user.error());
            if (*user) note(name, (*user)->primary_group);
        }
        return {};
    }

    Result<Names> members_of(const Account& account) {
        std::set<std::string> candidates;
        for (const auto& user : account.users) candidates.insert(user.name);
        for (const auto& group : account.groups) {
            auto users = users_in(group, account);
            if (!users) return users;
            candidates.insert(users->begin(), users->end());
        }
        Names members;
        for (const auto& name : candidates) {
            const auto exists =
                existing_.contains(name)
                    ? Result<bool>(true)
                    : find_user(name).map([](const auto& user) { return user.has_value(); });
            if (!exists) return tl::make_unexpected(exists.error());
            if (can_enrol(name, *exists, account)) members.push_back(name);
        }
        return members;
    }

  private:
    Result<Names> users_in(const std::string& name, const Account& account) {
        errno = 0;
        const group* entry = getgrnam(name.c_str());
        if (entry == nullptr && errno != 0 && errno != ENOENT && errno != ESRCH) {
            return failure("cannot look up group {}: {}", name, error_text(errno));
        }
        if (entry == nullptr) {
            diagnostics_.error(
                account.place,
                fmt::format(
                    "account {} names the Unix group '{}', which this machine does not know",
                    account.name, name),
                fmt::format("check the spelling with 'getent group {}'", name));
            return Names();
        }
        Names users;
        for (char** member = entry->gr_mem; *member != nullptr; ++member)
            users.emplace_back(*member);
        const gid_t gid = entry->gr_gid;
        for (const auto& user : primary_members_[gid]) users.push_back(user);
        return users;
    }

    bool can_enrol(const std::string& name, bool exists, const Account& account) {
        const auto leave_out = [&](std::string_view reason, std::string help) {
            diagnostics_.warning(account.place,
                                 fmt::format("user '{}' is not enrolled in account {}: {}", name,
                                             account.name, reason),
                                 std::move(help));
            return false;
        };
        if (!exists) {
            return leave_out("this machine has no such user",
                             "correct the name, or run apply again once the user exists");
        }
        // slurmdbd puts names into its SQL as they are.
        if (name.find_first_of("'\"\\,") != std::string::npos) {
            return leave_out("Slurm cannot store a name with a quote, backslash or comma", "");
        }
        if (!slurm_keeps_case_ && name != lower(name)) {
            return leave_out(
                "the name has capitals, and Slurm keeps user names in lower case",
                "set Parameters=PreserveCaseUser in slurmdbd.conf and restart slurmdbd");
        }
        return true;
    }

    bool slurm_keeps_case_;
    Diagnostics& diagnostics_;
    std::set<std::string> existing_;
    std::map<gid_t, Names> primary_members_;
};

}  // namespace

Result<MembersByAccount> resolve_members(const Site& site, const std::set<std::string>& enrolled,
                                         bool slurm_keeps_case, Diagnostics& diagnostics) {
    Resolver resolver(slurm_keeps_case, diagnostics);
    const auto has_groups = [](const Account& account) { return !account.groups.empty(); };
    if (std::any_of(site.accounts.begin(), site.accounts.end(), has_groups)) {
        if (auto found = resolver.find_primary_members(enrolled); !found)
            return tl::make_unexpected(found.error());
    }
    MembersByAccount membership;
    for (const auto& account : site.accounts) {
        auto members = resolver.members_of(account);
        if (!members) return tl::make_unexpected(members.error());
        membership[account.name] = std::move(*members);
    }
    return membership;
}

}  // namespace slurmgate
