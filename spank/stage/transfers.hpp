// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "spank/stage/controller.hpp"
#include "spank/stage/step.hpp"

namespace slurmgate::benchmark {

/// Stage-in and stage-out, as the supervisor directs them. Each launches short job steps, in which
/// this program runs once on every node.
class Transfers {
  public:
    /// `run` is unique to this run and hard to guess. `destination` is absent without stage-out.
    Transfers(const StageConfig& config, JobRecord job, const std::string& temporary_directory,
              const std::string& run, const std::optional<std::string>& destination);

    /// With `%n` for the node.
    const std::string& node_directory() const { return pattern_; }
    const std::string& destination() const { return destination_; }

    /// Creates the nodes' directories and fills them.
    StepResult stage_in() const;
    /// Gathers, and removes the directories.
    StepResult stage_out() const;
    /// For a job in which Slurm allows no more steps. `this_node` may be empty.
    StepResult stage_out_without_steps(const std::string& this_node) const;
    /// Names the nodes whose files have not arrived, and where they are.
    StepResult check_arrivals(StepResult attempt) const;

  private:
    StepResult on_each_node(const char* action, const Arguments& arguments,
                            const Stopwatch& watch) const;
    StepResult broadcast(const std::string& source, std::size_t index,
                         const Stopwatch& watch) const;
    StepResult run_tool(Arguments arguments, const Stopwatch& watch) const;

    const StageConfig& config_;
    JobRecord job_;
    std::string pattern_;
    std::string inbox_;
    std::string destination_;
    /// Read at the start: an upgrade may replace the program while the job runs.
    std::string program_;
};

}  // namespace slurmgate::benchmark
