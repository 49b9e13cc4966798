// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <ctime>
#include <memory>
#include <mutex>

namespace slurmgate::controller {

/// When slurmctld last changed what a fact is made from, in its whole seconds.
struct Stamps {
    /// Changes rarely, and must be followed at once.
    std::time_t settings = 0;
    /// Changes all the time, and is followed only once per `pace`.
    std::time_t state = 0;
    std::chrono::milliseconds pace{};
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
            (may_differ(stamps.state, stamps_.state) && now.steady - made_.steady >= stamps.pace)) {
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
