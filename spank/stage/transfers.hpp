// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "spank/stage/resident_step.hpp"

namespace slurmgate::benchmark {

/// Copies files to the nodes' directories and back, with the help of the residents.
class Transfers {
  public:
    /// A file or directory here, and its path within each node's directory.
    struct Delivery {
        std::string source;
        std::string name;
        /// For a directory: what its links point to is sent in their place.
        bool follows_links = false;
    };

    Transfers(const StageConfig& config, ResidentStep& residents)
        : config_(config), residents_(residents) {}

    /// Reads each source once. What can be delivered is, whatever else fails.
    StepResult deliver(const std::vector<Delivery>& deliveries);
    /// Fails also for the nodes that have no resident.
    StepResult stage_in();
    /// Whether that has brought a program's libraries.
    bool has_libraries() const { return has_libraries_; }
    /// Copies each node's `out`. If `is_last`, the residents then remove their directories and end.
    StepResult stage_out(bool is_last, std::chrono::milliseconds timeout);

  private:
    /// Sets `sent` to the file's name in the inbox.
    StepResult broadcast(const Delivery& delivery, std::string& sent, const Stopwatch& watch);

    const StageConfig& config_;
    ResidentStep& residents_;
    Count files_sent_ = 0;
    bool has_libraries_ = false;
};

}  // namespace slurmgate::benchmark
