// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.hpp"
#include "common/base/json.hpp"
#include "common/benchmark/run_variables.hpp"

namespace slurmgate::benchmark {

/// The user's tasks on this node, each of which adds a line to a file as it starts.
class NodeTasks {
  public:
    struct Task {
        std::string step;
        Count rank = 0;
        pid_t process = 0;
    };

    explicit NodeTasks(NodeFiles files);

    /// Readable when a task has started.
    int descriptor() const { return changes_.get(); }
    /// Reads the new lines, and looks for the MPI library of a step that has just started.
    void update();
    /// Whether `update` should be called again soon, even if no task starts.
    bool is_watching() const { return !watched_.empty(); }

    const std::vector<Task>& alive();
    /// As `read_summaries` describes it.
    Json summary();

  private:
    using Clock = std::chrono::steady_clock;
    /// A step's first rank, which has loaded no MPI library yet.
    struct Watched {
        Task task;
        Clock::time_point start;
        Clock::time_point next_look;
    };

    void add(const std::string& line);
    /// False if it needs no further look.
    bool look_at(Watched& watched);
    Json step_named(const std::string& step);

    NodeFiles files_;
    Descriptor changes_;
    Descriptor list_;
    std::string rest_;
    std::vector<Task> alive_;
    std::vector<Watched> watched_;
    Json steps_ = Json::object();
};

}  // namespace slurmgate::benchmark
