// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "common/base/calendar.hpp"
#include "common/base/process.hpp"
#include "common/base/result.hpp"

// What `slurmgate run` knows of the job that it submitted.
namespace slurmgate::running {

using JobId = std::uint32_t;

/// A plain job, an array's task, all its waiting tasks, or a heterogeneous job's component.
struct Part {
    enum class Phase { waiting, active, ended };

    Phase phase = Phase::waiting;
    /// Slurm's word in lower case, or `unknown` once Slurm has forgotten how it ended.
    std::string state;
    /// Why it waits, or where it runs.
    std::string detail;
    /// As a shell reports it.
    int exit_code = 0;
    unsigned restarts = 0;
    Instant start;
    /// Both are empty until its script has been launched.
    std::string output_path;
    std::string error_path;
};

struct Outcome {
    std::string state;
    /// Zero only if the job completed.
    int exit_code = 0;
};

class WatchedJob {
  public:
    explicit WatchedJob(JobId id) : id_(id) {}

    /// Asks the controller. After a failure the parts are as they were.
    Result<> refresh();

    JobId id() const { return id_; }
    const std::map<JobId, Part>& parts() const { return parts_; }
    bool has_ended() const;
    /// `pending (Resources)`, or for several parts `2 running, 1 completed`.
    std::string summary() const;
    /// That of the first part that did not complete, if any.
    Outcome outcome() const;

  private:
    JobId id_;
    std::map<JobId, Part> parts_;
};

}  // namespace slurmgate::running
