// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

namespace slurmgate {

/// Says on stderr what a run is doing, every few seconds. A quick run stays silent.
class Progress {
  public:
    Progress() : thread_([this](const std::stop_token& stop) { tick(stop); }) {}

    /// "" for nothing worth telling.
    void announce(std::string step) {
        const std::scoped_lock lock(mutex_);
        step_ = std::move(step);
    }

  private:
    void tick(const std::stop_token& stop) {
        constexpr std::chrono::seconds period(2);
        std::condition_variable_any alarm;
        std::unique_lock lock(mutex_);
        for (auto elapsed = period;
             !alarm.wait_for(lock, stop, period, [&] { return stop.stop_requested(); });
             elapsed += period) {
            if (!step_.empty())
                std::fputs(fmt::format("slurmgate: {} ({} s)\n", step_, elapsed.count()).c_str(),
                           stderr);
        }
    }

    std::mutex mutex_;
    std::string step_;
    std::jthread thread_;
};

}  // namespace slurmgate
