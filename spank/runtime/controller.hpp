// SPDX-License-Identifier: GPL-2.0-or-later
// What slurmctld knows of the job.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/json.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate::benchmark {

struct JobRecord {
    enum class End { none, cancelled, timeout, failed };
    struct Component {
        std::uint32_t id = 0;
        Names nodes;
    };

    /// How Slurm itself has ended the job, if it has.
    End end = End::none;
    /// It has left its nodes, or is leaving them, for whatever reason.
    bool is_over = false;
    /// How Slurm's commands name this job alone. The id of an array's last task names all of them.
    std::string label;
    std::string working_directory;
    /// Those of --nodelist.
    Names required_nodes;
    /// Empty unless this is a batch job.
    std::string script;
    /// Of memory on each node, or 0 if there is no limit.
    Count least_mebibytes = 0;
    /// As gres.conf names them.
    Names gpu_types;
    /// One, unless the job is heterogeneous.
    std::vector<Component> components;
    /// The report's members that describe the job.
    Json description = Json::object();

    Names nodes() const;
    /// The report's `state` for a job that has not completed.
    static const char* state_for(End end);
};

struct NodeSettings {
    /// TmpFS, which may hold `%n`.
    std::string temporary_directory = "/tmp";
    std::chrono::seconds kill_wait{30};
    bool counts_energy = false;
};

/// These give up after `timeout`, since libslurm retries for minutes.
Result<JobRecord> ask_for_job(std::uint32_t job, std::chrono::milliseconds timeout);
Result<NodeSettings> ask_for_node_settings(std::chrono::milliseconds timeout);
/// Why each node has failed.
using NodeFaults = std::map<std::string, std::string>;
/// As the report lists them.
Json bad_nodes_json(const NodeFaults& faults);

/// Those of `nodes` that have left the running job, as one that goes down does under --no-kill.
NodeFaults ask_for_departed_nodes(std::uint32_t job, const Names& nodes,
                                  std::chrono::milliseconds timeout);
/// Those of `nodes` that are down or do not respond, each with Slurm's reason.
Result<NodeFaults> ask_for_down_nodes(const Names& nodes, std::chrono::milliseconds timeout);

}  // namespace slurmgate::benchmark
