// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <optional>

#include "spank/stage/held_nodes.hpp"
#include "spank/stage/run.hpp"

namespace slurmgate::benchmark {

/// Which of the job's nodes do the work, which are spares, and which are given back.
class NodeRoster {
  public:
    explicit NodeRoster(Run& run);

    const Names& working() const { return working_; }
    const Names& spares() const { return spares_; }
    /// Puts spares in the place of the bad nodes, and keeps one more for each of the retries that
    /// are left. Fails, and names the bad nodes, if too few are healthy.
    Result<> replace(const NodeFaults& bad, Count retries_left);
    /// They show the script the size that it asked for.
    Work::Variables variables() const;
    /// Ends the step that holds the hidden nodes.
    void release() { held_.reset(); }

  private:
    void shrink_to(const Names& kept);
    void hide_others();
    std::vector<Count> task_counts() const;
    void describe() const;

    Run& run_;
    /// What the job_submit plugin has added, and the two counts as the user gave them, or 0.
    Count added_ = 0;
    Count tasks_ = 0;
    Count tasks_per_node_ = 0;
    /// Those that the job has now.
    Names allocated_;
    std::size_t needed_ = 0;
    Names working_;
    Names spares_;
    NodeFaults bad_;
    NodeFaults unreachable_;
    Names hidden_;
    /// By node, as Slurm gave them at the start.
    std::map<std::string, Count> cpus_;
    std::map<std::string, Count> given_tasks_;
    std::optional<HeldNodes> held_;
};

}  // namespace slurmgate::benchmark
