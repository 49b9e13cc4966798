// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

struct NameCacheLimits {
    /// How long a caller may wait, counted from the start of the look-up.
    std::chrono::milliseconds patience{250};
    /// An older answer is still given, while a new one is fetched.
    std::chrono::milliseconds fresh_for = std::chrono::seconds(30);
    /// An older answer is given only if a new one does not come within `patience`.
    std::chrono::milliseconds trusted_for = std::chrono::minutes(10);
    /// The pause after a failed look-up.
    std::chrono::milliseconds retry_after = std::chrono::seconds(1);
    /// With this many look-ups overdue the directory is down, and nobody waits for it.
    std::size_t max_overdue = 4;
    std::size_t max_threads = 256;
};

/// Remembers what the user directory says about each uid. Every look-up has a thread of its own,
/// so one that hangs holds up no other, nor this object's end.
class NameCache {
  public:
    using Lookup = std::function<Result<Names>(uid_t)>;

    /// `subject` words the messages: "name", "groups".
    NameCache(std::string subject, Lookup lookup, NameCacheLimits limits = {});

    /// Throws `FactPending` while the first answer is on its way, and `FactUnavailable` if it was a
    /// failure. A later failure leaves the last answer standing.
    std::shared_ptr<const Names> get(uid_t uid);

  private:
    struct State;

    std::shared_ptr<State> state_;
};

/// The answer is one name.
Result<Names> look_up_name(uid_t uid);
Result<Names> look_up_groups(uid_t uid);

}  // namespace slurmgate
