// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/files.hpp"

namespace slurmgate::benchmark {

/// The script, command or step that this program supervises. It waits on a socket for permission to
/// start.
class Work {
  public:
    enum class Kind {
        /// A child in this process group, under slurmstepd.
        task,
        /// A child that leads a process group, and has the terminal if salloc had it.
        command,
        /// The parent, which sends its exit code when it is done.
        srun,
    };
    /// A variable without a value is unset.
    using Variables = std::map<std::string, std::optional<std::string>>;

    /// A process that waits to run the work.
    struct Waiting {
        pid_t process = 0;
        Descriptor socket;
    };

    /// One for each attempt. Forks, so it must come before any thread.
    Work(Kind kind, std::list<Waiting> attempts);

    Kind kind() const { return kind_; }
    /// Starts the next attempt.
    void start(const Variables& variables);
    /// Passes signals on, until something happens or one of `descriptors` is readable. Returns the
    /// wait status once the work has ended.
    std::optional<int> await(std::optional<std::chrono::milliseconds> timeout = {},
                             const std::vector<int>& descriptors = {});
    /// Whether a SIGTERM has come since the last call.
    bool take_terminate() { return std::exchange(was_terminated_, false); }
    /// Kills the attempt, with all the processes below it.
    void kill_all() const;
    /// Ends the attempts that have not started. srun notices when this program ends.
    void prevent_rest();

  private:
    void pass_on(int signal) const;
    void take_signals();
    void release_held_signals();

    Kind kind_;
    std::list<Waiting> waiting_;
    pid_t process_ = 0;
    Descriptor socket_;
    Descriptor signal_probe_;
    Descriptor signals_;
    bool gave_terminal_ = false;
    bool was_terminated_ = false;
    /// They came before the script started, and wait for its traps.
    std::set<int> held_signals_;
    std::chrono::steady_clock::time_point start_;
    std::optional<int> status_;
};

}  // namespace slurmgate::benchmark
