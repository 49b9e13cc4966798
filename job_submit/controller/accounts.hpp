// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

#include "bridge/facts/accounting.hpp"

namespace slurmgate::controller {

/// The controller's copy of the accounting database. Slurm can list a user's associations only by
/// scanning them all, and has no timestamp for their changes, so we keep an index of their ids and
/// compare it with the list every second. What an association holds is always read live.
///
/// Each function takes Slurm's accounting locks, and throws `FactUnavailable` if the controller has
/// never heard from slurmdbd.
class Accounts {
  public:
    static constexpr std::chrono::milliseconds upkeep_period{250};

    /// With `caps`, which the same decision needs, to spare it a second lock.
    std::pair<Membership, std::shared_ptr<const CapTables>> membership(uid_t uid);
    /// Slurm keeps this count only while it enforces limits.
    Count running_cores(uid_t uid);
    std::optional<AccountFacts> account(const std::string& name);
    std::shared_ptr<const Names> qos_names();
    /// Those of the QOS, at most a second old. Gives null where the others throw.
    std::shared_ptr<const CapTables> caps();
    std::optional<Counter> bank(const Fund& fund);

    /// Refreshes the index from a background thread, for as long as jobs keep coming.
    void keep_up();

  private:
    using Clock = std::chrono::steady_clock;
    struct Index;

    std::shared_ptr<const Index> index();
    std::shared_ptr<const Index> index_no_older_than(Clock::duration age);

    std::atomic<Clock::time_point> last_used_{Clock::time_point::min()};
    std::mutex mutex_;
    std::shared_ptr<const Index> index_;
    Clock::time_point compared_;
};

}  // namespace slurmgate::controller
