// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>

#include "common/base/directory.hpp"

namespace slurmgate {

/// Looks each uid up once.
class UserNames {
  public:
    /// The number, if there is no name.
    const std::string& of(uid_t uid) {
        const auto [known, is_new] = names_.try_emplace(uid, std::to_string(uid));
        if (const auto user = is_new ? find_user(uid) : std::nullopt; user && *user)
            known->second = (*user)->name;
        return known->second;
    }

  private:
    std::map<uid_t, std::string> names_;
};

}  // namespace slurmgate
