// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace slurmgate {

/// A thread that takes none of slurmctld's signals and lets no exception out.
std::thread start_thread(const char* name, std::function<void()> work);

/// Calls `tick` again and again on a thread of its own, until this object is destroyed or the
/// process exits.
class PeriodicThread {
  public:
    /// `tick` must own what it uses: if it hangs, as on a dead file server, its thread is detached.
    PeriodicThread(const char* name, std::chrono::milliseconds period, std::function<void()> tick);
    PeriodicThread(const PeriodicThread&) = delete;
    PeriodicThread& operator=(const PeriodicThread&) = delete;
    ~PeriodicThread();

  private:
    struct StopState;

    std::shared_ptr<StopState> state_;
    std::thread thread_;
};

}  // namespace slurmgate
