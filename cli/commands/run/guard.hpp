// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "cli/commands/run/job.hpp"
#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace slurmgate::running {

struct Submitted {
    int sbatch_exit_code = 0;
    std::optional<JobId> id;
    /// Set if sbatch was given --clusters.
    std::string cluster;
    /// What else sbatch printed on standard output.
    std::string remarks;
};

/// A process outside our session and process tree, which submits the job and cancels it unless it
/// is dismissed. It cancels when our socket closes, so even a SIGKILL of this process leaves no job
/// behind.
class JobGuard {
  public:
    /// From here on SIGTERM, SIGINT, SIGHUP and SIGPIPE cancel the job. A second one ends us.
    static Result<JobGuard> submit(const Arguments& sbatch);

    /// Waits for sbatch.
    Result<Submitted> submitted();
    void dismiss();

    /// Acts as if `signal` had arrived, unless one has.
    static void stop(int signal);
    /// The signal that stopped us, or 0.
    static int stop_signal();

  private:
    explicit JobGuard(Descriptor control_socket) : control_socket_(std::move(control_socket)) {}

    Descriptor control_socket_;
};

}  // namespace slurmgate::running
