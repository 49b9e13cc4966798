// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <ctime>
#include <memory>
#include <mutex>

namespace slurmgate::controller {

/// slurmctld's timestamps, in whole seconds, of the last change to the data behind a fact.
struct Stamps {
    /// Changes rarely. A change rebuilds the fact at once.
    std::time_t settings = 0;
    /// Changes all the time. A change rebuilds the fact at most once per `min_interval`.
    std::time_t state = 0;
    std::chrono::milliseconds min_interval{};
};

struct Moment {
    std::time_t second = std::time(nullptr);
    std::chrono::steady_clock::time_point steady = std::chrono::steady_clock::now();
};

/// A fact that is costly to make, shared between decisions until its stamps change.
template <class Fact>
class SharedFact {
  public:
    template <class Make>
    std::shared_ptr<const Fact> get(const Stamps& stamps, Make make, Moment now = {}) {
        const std::lock_guard lock(mutex_);
        if (!fact_ || may_differ(stamps.settings, stamps_.settings) ||
            (may_differ(stamps.state, stamps_.state) &&
             now.steady - made_.steady >= stamps.min_interval)) {
            fact_ = std::make_shared<const Fact>(make());
            stamps_ = stamps;
            made_ = now;
        }
        return fact_;
    }

  private:
    /// A second change within the second in which the fact was made leaves the stamp as it is.
    bool may_differ(std::time_t stamp, std::time_t known) const {
        return stamp != known || stamp == made_.second;
    }

    std::mutex mutex_;
    std::shared_ptr<const Fact> fact_;
    Stamps stamps_;
    Moment made_;
};

}  // namespace slurmgate::controller
