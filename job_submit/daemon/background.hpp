// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace slurmgate {

/// A thread that takes none of slurmctld's signals and lets no exception out.
std::thread start_thread(const char* name, std::function<void()> work);

/// Calls `tick` again and again on a thread of its own, until it ends or the process exits.
class PeriodicThread {
  public:
    /// `tick` must own what it uses: if it hangs, as on a dead file server, it is left behind.
    PeriodicThread(const char* name, std::chrono::milliseconds period, std::function<void()> tick);
    PeriodicThread(const PeriodicThread&) = delete;
    PeriodicThread& operator=(const PeriodicThread&) = delete;
    ~PeriodicThread();

  private:
    struct Signals;

    std::shared_ptr<Signals> signals_;
    std::thread thread_;
};

}  // namespace slurmgate
