// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

// The system's users and groups, through NSS. Each call is safe in any thread, and blocks for as
// long as the directory server takes. Nullopt means that the directory has no such entry, and a
// failure that it could not be asked.
namespace slurmgate {

struct UnixUser {
    std::string name;
    uid_t uid = 0;
    gid_t primary_group = 0;
};

Result<std::optional<UnixUser>> find_user(uid_t uid);
Result<std::optional<UnixUser>> find_user(const std::string& name);

/// The primary group first. A group that has no name is given by its number, as `id` does.
Result<Names> groups_of(const UnixUser& user);

}  // namespace slurmgate
