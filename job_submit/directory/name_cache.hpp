// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

struct NameCacheLimits {
    /// A caller waits twice as long as the slowest recent look-up took, within these bounds.
    std::chrono::milliseconds min_wait{20};
    std::chrono::milliseconds max_wait{250};
    /// After this age an answer is still returned, but a new one is fetched in the background.
    std::chrono::milliseconds fresh_for = std::chrono::seconds(30);
    /// After this age an answer is returned only if a new one is late, or the directory is slow.
    std::chrono::milliseconds trusted_for = std::chrono::minutes(10);
    /// The pause after a failed look-up.
    std::chrono::milliseconds retry_after = std::chrono::seconds(1);
    /// Waits that time out may take this long in one burst, and a twentieth of the time overall.
    std::chrono::milliseconds max_wasted_burst{500};
    std::size_t max_threads = 256;
};

/// Remembers what the user directory says about each uid. Every look-up has a thread of its own, so
/// one that hangs blocks neither the others nor the destructor.
class NameCache {
  public:
    using Lookup = std::function<Result<Names>(uid_t)>;

    /// `subject` names what is looked up, for messages: "name", "groups".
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
