// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <deque>

#include "common/base/json.hpp"
#include "common/job/usage.hpp"

namespace slurmgate {

/// The charges of the jobs that were admitted since `settle` last listed the controller's jobs.
/// They stand in for those jobs once Slurm may have forgotten them. Not thread-safe.
class Admissions {
  public:
    void add(const Charges& charges, Instant now);
    void forget_before(Instant instant);
    double sum(const Fund& fund) const;

    /// All as one, if anything has changed since the last call; for `restore` after a restart.
    std::optional<Json> take_news();
    void restore(const Json& json);

  private:
    struct Second {
        Instant at;
        Charges charges;
    };

    std::deque<Second> seconds_;
    bool has_news_ = false;
};

}  // namespace slurmgate
