// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/unix_groups.hpp"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

#include "common/base/directory.hpp"
#include "common/base/files.hpp"

namespace slurmgate {
namespace {

class DirectoryReader {
  public:
    explicit DirectoryReader(bool slurm_keeps_case) : slurm_keeps_case_(slurm_keeps_case) {}

    /// A group's entry does not list those who have it as their primary group.
    void list_all(const std::set<std::string>& enrolled) {
        const auto note = [&](const std::string& name, gid_t group) {
            if (existing_.insert(name).second) primary_members_[group].push_back(name);
        };
        setpwent();
        while (const passwd* user = getpwent()) note(user->pw_name, user->pw_gid);
        endpwent();
        setgrent();
        while (const group* entry = getgrent())
            listed_groups_.try_emplace(entry->gr_name, entry_of(*entry));
        endgrent();
        for (const auto& name : enrolled) {
            if (existing_.contains(name)) continue;
            const auto user = find_user(name);
            if (!user) failure_ = user.error();
            if (user && *user) note(name, (*user)->primary_group);
        }
    }

    void add_group(const std::string& name) {
        const auto [position, is_new] = directory.groups.try_emplace(name);
        if (!is_new) return;
        UnixGroup& known = position->second;
        const auto entry = find_group(name);
        if (!entry || !failure_.empty()) {
            known.trouble = entry ? "cannot be read in full: " + failure_ : entry.error();
            return;
        }
        known.members.insert(entry->members.begin(), entry->members.end());
        for (const auto& user : primary_members_[entry->id]) known.members.insert(user);
        for (const auto& user : known.members) add_user(user);
    }

    void add_user(const std::string& name) {
        const auto leave_out = [&](std::string reason, std::string help) {
            directory.unusable_users[name] = {
                Severity::warning, {}, std::move(reason), std::move(help)};
        };
        if (!existing_.contains(name)) {
            const auto user = find_user(name);
            if (!user) return leave_out(user.error(), "run apply again once the directory answers");
            if (!*user)
                return leave_out("this machine has no such user",
                                 "correct the name, or run apply again once the user exists");
            existing_.insert(name);
        }
        // slurmdbd puts names into its SQL as they are.
        if (name.find_first_of("'\"\\,") != std::string::npos)
            return leave_out("Slurm cannot store a name with a quote, backslash or comma", "");
        if (!slurm_keeps_case_ && name != lower(name))
            leave_out("the name has capitals, and Slurm keeps user names in lower case",
                      "set Parameters=PreserveCaseUser in slurmdbd.conf and restart slurmdbd");
    }

    Directory directory;
    /// The groups that the directory gives only by name.
    Names unlisted;

  private:
    struct GroupEntry {
        gid_t id = 0;
        Names members;
    };

    static GroupEntry entry_of(const group& entry) {
        GroupEntry read{entry.gr_gid};
        for (char** member = entry.gr_mem; *member != nullptr; ++member)
            read.members.emplace_back(*member);
        return read;
    }

    // A look-up by name reads all of /etc/group, so the listing serves where it has the members.
    Result<GroupEntry> find_group(const std::string& name) {
        const auto listed = listed_groups_.find(name);
        if (listed != listed_groups_.end() && !listed->second.members.empty())
            return listed->second;
        errno = 0;
        const group* entry = getgrnam(name.c_str());
        if (entry == nullptr && errno != 0 && errno != ENOENT && errno != ESRCH)
            return failure("cannot be looked up: {}", error_text(errno));
        if (entry == nullptr) return failure("is unknown on this machine");
        if (listed == listed_groups_.end()) unlisted.push_back(name);
        return entry_of(*entry);
    }

    bool slurm_keeps_case_;
    /// Why a user could not be looked up, who may have any group as their primary one.
    std::string failure_;
    std::set<std::string> existing_;
    std::map<gid_t, Names> primary_members_;
    std::map<std::string, GroupEntry> listed_groups_;
};

void warn_of_unknown_names(const PolicyException& exception, Diagnostics& diagnostics) {
    const auto warn = [&](std::string_view kind, const std::string& name) {
        diagnostics.warning(
            exception.place,
            fmt::format("this exception names the {} '{}', which this machine does not know", kind,
                        name));
    };
    for (const auto& name : exception.users) {
        if (const auto user = find_user(name); user && !*user) warn("user", name);
    }
    for (const auto& name : exception.groups) {
        if (getgrnam(name.c_str()) == nullptr) warn("group", name);
    }
}

}  // namespace

Directory read_directory(const Site& site, const std::vector<Account>& former,
                         const std::set<std::string>& enrolled, bool slurm_keeps_case,
                         Diagnostics& diagnostics) {
    Names groups;
    for (const auto* accounts : {&site.accounts, &former}) {
        for (const auto& account : *accounts)
            groups.insert(groups.end(), account.groups.begin(), account.groups.end());
    }
    for (const auto& exception : site.exceptions) {
        if (!exception.qos.empty())
            groups.insert(groups.end(), exception.groups.begin(), exception.groups.end());
    }
    DirectoryReader reader(slurm_keeps_case);
    if (!site.accounts.empty() || !groups.empty())
        reader.list_all(groups.empty() ? std::set<std::string>() : enrolled);
    for (const auto& name : groups) reader.add_group(name);
    for (const auto& account : site.accounts) {
        for (const auto& user : account.users) reader.add_user(user.name);
        for (const auto& user : account.coordinators) reader.add_user(user);
    }
    for (const auto& exception : site.exceptions) warn_of_unknown_names(exception, diagnostics);
    if (!reader.unlisted.empty()) {
        diagnostics.warning({},
                            fmt::format("the directory cannot be listed, so new members are missed "
                                        "if their primary group is {}",
                                        first_few(reader.unlisted)),
                            "name such users in the group's entry or under 'users', or let the "
                            "directory be listed, as "
                            "with SSSD's enumerate = true");
    }
    return std::move(reader.directory);
}

}  // namespace slurmgate
