// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/directory.hpp"

#include <grp.h>
#include <pwd.h>

#include <cerrno>
#include <vector>

#include "common/base/files.hpp"

namespace slurmgate {
namespace {

/// Large, because a group's entry lists all its members.
constexpr std::size_t max_entry_size = std::size_t{64} * 1024 * 1024;

/// Calls one of the `get*_r` functions. The entry's strings point into `buffer`.
template <class Entry, class Key>
Result<std::optional<Entry>> look_up(int (*get)(Key, Entry*, char*, std::size_t, Entry**), Key key,
                                     std::vector<char>& buffer) {
    buffer.resize(std::max<std::size_t>(buffer.size(), 4096));
    while (true) {
        Entry entry{};
        Entry* found = nullptr;
        const int error = get(key, &entry, buffer.data(), buffer.size(), &found);
        if (found != nullptr) return entry;
        if (error == 0 || error == ENOENT || error == ESRCH) return std::nullopt;
        if (error == ERANGE && buffer.size() < max_entry_size) {
            buffer.resize(buffer.size() * 4);
        } else if (error != EINTR) {
            return failure("cannot look up {} in the user directory: {}", key, error_text(error));
        }
    }
}

template <class Key>
Result<std::optional<UnixUser>> user_by(int (*get)(Key, passwd*, char*, std::size_t, passwd**),
                                        Key key) {
    std::vector<char> buffer;
    return look_up(get, key, buffer).map([](const auto& entry) -> std::optional<UnixUser> {
        if (!entry) return std::nullopt;
        return UnixUser{entry->pw_name, entry->pw_uid, entry->pw_gid};
    });
}

}  // namespace

Result<std::optional<UnixUser>> find_user(uid_t uid) { return user_by(getpwuid_r, uid); }

Result<std::optional<UnixUser>> find_user(const std::string& name) {
    return user_by(getpwnam_r, name.c_str());
}

Result<Names> groups_of(const UnixUser& user) {
    int count = 256;
    std::vector<gid_t> ids;
    do {
        if (static_cast<std::size_t>(count) <= ids.size()) {
            return failure("cannot list the groups of {}", user.name);
        }
        ids.resize(static_cast<std::size_t>(count));
    } while (getgrouplist(user.name.c_str(), user.primary_group, ids.data(), &count) < 0);
    ids.resize(static_cast<std::size_t>(count));

    Names names;
    std::vector<char> buffer;
    for (const gid_t id : ids) {
        const auto entry = look_up(getgrgid_r, id, buffer);
        if (!entry) return tl::make_unexpected(entry.error());
        const auto& group = *entry;
        add_once(names, group ? group->gr_name : std::to_string(id));
    }
    return names;
}

}  // namespace slurmgate
