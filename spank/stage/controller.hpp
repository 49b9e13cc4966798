// SPDX-License-Identifier: GPL-2.0-or-later
// What slurmctld knows of the job.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/text.hpp"

namespace slurmgate::benchmark {

struct JobRecord {
    enum class End { none, cancelled, timeout, failed };
    struct Component {
        std::uint32_t id = 0;
        Names nodes;
    };

    /// How Slurm itself has ended the job, if it has.
    End end = End::none;
    std::string working_directory;
    /// One, unless the job is heterogeneous.
    std::vector<Component> components;
    /// The report's members that describe the job.
    Json description = Json::object();

    Names nodes() const;
};

struct NodeSettings {
    /// TmpFS, which may hold `%n`.
    std::string temporary_directory = "/tmp";
    std::chrono::seconds kill_wait{30};
};

/// These give up after `timeout`, since libslurm retries for minutes.
Result<JobRecord> ask_for_job(std::uint32_t job, std::chrono::milliseconds timeout);
Result<NodeSettings> ask_for_node_settings(std::chrono::milliseconds timeout);

}  // namespace slurmgate::benchmark
