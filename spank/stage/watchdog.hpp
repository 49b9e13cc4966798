// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "spank/stage/hang.hpp"
#include "spank/stage/run.hpp"

namespace slurmgate::benchmark {

/// Notices when the work's ranks have made no progress for some time.
class Watchdog {
  public:
    Watchdog(Run& run, std::chrono::seconds patience, Names nodes);

    /// What makes the ranks' own languages hand on their output.
    static Work::Variables variables();
    std::chrono::milliseconds time_to_look() const { return since_look_.left_of(period_); }
    std::optional<Hang> look();

  private:
    bool has_progress();

    Run& run_;
    Names nodes_;
    std::chrono::seconds patience_;
    std::chrono::seconds period_;
    Stopwatch since_look_;
    std::chrono::duration<double> silence_{0};
    /// Each differs from the last if something has happened.
    std::string output_sign_;
    std::map<std::string, std::string> node_signs_;
};

}  // namespace slurmgate::benchmark
