// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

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
    /// Called at a SIGTERM. Returns how long the work may go on, if the job is ending.
    using OnTerminate = std::function<std::optional<std::chrono::milliseconds>()>;

    /// Forks, so it must come before any thread.
    Work(Kind kind, pid_t process, int socket);

    Kind kind() const { return kind_; }
    void start(const std::map<std::string, std::string>& variables);
    /// Passes signals on meanwhile. Returns the wait status.
    int wait(const OnTerminate& on_terminate = {});
    /// Called instead of `start`, so that the work never runs. srun notices when this program ends.
    void prevent();

  private:
    void pass_on(int signal) const;

    Kind kind_;
    pid_t process_;
    Descriptor socket_;
    Descriptor signal_probe_;
    bool gave_terminal_ = false;
};

}  // namespace slurmgate::benchmark
