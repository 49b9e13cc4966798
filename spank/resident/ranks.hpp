// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <vector>

#include "spank/resident/stdio_buffers.hpp"
#include "spank/resident/tasks.hpp"

namespace slurmgate::benchmark {

/// A node's side of the watchdog: the processes below the user's tasks, without the launchers.
class NodeRanks {
  public:
    explicit NodeRanks(NodeTasks& tasks) : tasks_(tasks) {}

    /// `progress` changes when one of them reads or writes, and is null while there is none.
    Json progress();
    /// `ranks` has an entry for each set of equal ranks: their `numbers`, `state`, and `frames` or
    /// else a `problem`. It also says whether such a rank `waits` in one call, perhaps `on_gpu`,
    /// and whether it `moves` in or out of one, over a second or two.
    Json stacks();
    void kill_all(const std::string& node_directory);

  private:
    struct Process {
        std::string step;
        Count rank = 0;
        pid_t id = 0;
    };
    std::vector<Process> processes();

    NodeTasks& tasks_;
    std::map<pid_t, StdioBuffers> buffers_;
};

}  // namespace slurmgate::benchmark
