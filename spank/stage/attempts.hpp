// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <optional>

#include "spank/stage/node_roster.hpp"
#include "spank/stage/watchdog.hpp"

namespace slurmgate::benchmark {

/// The runs of the work within one allocation: when one is given up, and whether another follows.
class Attempts {
  public:
    Attempts(Run& run, Work& work, NodeRoster& roster) : run_(run), work_(work), roster_(roster) {}

    /// Starts the work, with these variables and its own.
    void begin(Work::Variables variables);
    /// Absent if there is nothing to watch.
    std::optional<std::chrono::milliseconds> time_to_look() const;
    /// Ends the work's steps if they hang. Ends the work too if it must run again, or has lost a
    /// node.
    void look();
    /// For an attempt that has ended. If it is to be retried, this prepares the nodes and returns
    /// true.
    bool retry_after(int status);

    /// Of the current attempt, until it ended.
    double seconds() const { return running_ ? running_->seconds() : 0; }
    /// It hung or lost a node.
    bool has_broken_down() const { return hang_ || !failed_nodes_.empty(); }
    bool was_killed() const { return was_killed_; }
    /// Puts the attempts into the report. `state` is that of the current one, unless it has broken
    /// down.
    void describe(const char* state) const;

  private:
    Count retries_left() const { return run_.options.retries + 1 - number_; }
    void on_hang(Hang hang);
    void find_lost_nodes();
    void kill_work();
    void end_steps() const;
    bool prepare_retry();
    Json current(const char* state) const;

    Run& run_;
    Work& work_;
    NodeRoster& roster_;
    Count number_ = 0;
    std::vector<Json> earlier_;

    Names nodes_;
    std::optional<Stopwatch> running_;
    std::optional<Watchdog> watchdog_;
    Stopwatch since_node_look_;
    std::optional<Hang> hang_;
    NodeFaults failed_nodes_;
    bool was_killed_ = false;
};

}  // namespace slurmgate::benchmark
