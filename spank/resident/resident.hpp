// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <string>

#include "common/base/json.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {

/// What each resident is told first.
struct ResidentPlan {
    std::uint32_t job = 0;
    Count restarts = 0;
    std::string directory;
    /// Each is empty if the job has none.
    std::string stage_out;
    std::string report;
    std::string record;
    std::chrono::seconds kill_wait{};
    std::chrono::seconds stage_timeout{};
    /// Set for a batch job, whose script and hooks use that node's directory.
    std::string supervisor_node;
    pid_t supervisor = 0;
    /// The job has --no-kill.
    bool survives_nodes = false;

    Json to_json() const;
    static ResidentPlan from(const Json& json);
};

/// The task of the resident step: serves the supervisor on this node, as the user, until it is told
/// to go. Slurm allows no new step once a job has ended, but this one then has KillWait to copy the
/// node's files.
void run_resident();

}  // namespace slurmgate::benchmark
