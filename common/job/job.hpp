// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/base/calendar.hpp"
#include "common/base/hostlist.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/job/gres.hpp"

namespace slurmgate {

enum class Sharing { exclusive, exclusive_to_user, exclusive_to_mcs, oversubscribe };

/// A job request as it reaches the controller, free of Slurm's sentinels and of the differences
/// between its releases. Members are named after sbatch's options. What the request leaves out is
/// nullopt, empty or false. `fields.hpp` says how a policy sees each member.
struct Job {
    std::string account;
    std::string qos;
    Names partitions;
    std::string reservation;
    std::string wckey;
    std::string mcs_label;

    /// Whole minutes; `-t 0` is unlimited.
    std::optional<Duration> time;
    std::optional<Duration> time_min;
    std::optional<Instant> begin;
    std::optional<Instant> deadline;
    std::string dependency;
    std::string array;
    std::optional<std::int64_t> nice;
    bool hold = false;
    std::optional<bool> requeue;

    std::optional<Count> min_nodes;
    std::optional<Count> max_nodes;
    std::optional<Count> ntasks;
    std::optional<Count> ntasks_per_node;
    std::optional<Count> ntasks_per_socket;
    std::optional<Count> ntasks_per_core;
    std::optional<Count> ntasks_per_gpu;
    std::optional<Count> cpus_per_task;
    std::optional<Count> cpus_per_gpu;
    /// Per node. The clients also raise it to `cpus_per_task`.
    std::optional<Count> mincpus;
    /// For the whole job, where that is more than the other members imply: `scontrol update
    /// NumCPUs=` and the REST interface can ask for cores this way alone.
    std::optional<Count> min_cores;
    std::optional<Count> sockets_per_node;
    std::optional<Count> cores_per_socket;
    std::optional<Count> threads_per_core;
    std::optional<Sharing> sharing;
    bool overcommit = false;
    bool contiguous = false;

    /// Per node; 0 is all of it.
    std::optional<Size> mem;
    std::optional<Size> mem_per_cpu;
    std::optional<Size> mem_per_gpu;
    std::optional<Size> tmp;

    /// Per node: `--gres` and `--gpus-per-node`.
    GresList gres;
    GresList tres_per_job;
    GresList tres_per_socket;
    GresList tres_per_task;
    /// As typed: `matlab:2`, `common`.
    Names licenses;

    std::string constraint;
    std::string prefer;
    NodeList nodelist;
    NodeList exclude;

    std::string job_name;
    std::string comment;
    std::string mail_user;
    /// Upper case, in the order of sbatch's manual, with `ALL` spelled out.
    Names mail_type;
    /// Absolute and normalised.
    std::string chdir;
    std::string input;
    std::string output;
    std::string error;

    /// From salloc or srun: there is no batch script.
    bool interactive = false;
    /// The batch script's arguments.
    Names args;
    /// Which component of a heterogeneous job this is.
    std::optional<Count> het_index;
    /// False for `--benchmark=off`.
    std::optional<bool> benchmark;

    bool operator==(const Job&) const = default;
};

/// What `scontrol update` would do to a job.
struct Update {
    Job old;
    /// Only the members that the update names.
    Job asked;
    /// `old` with `asked` laid over it.
    Job updated;
    /// The job has left the queue, so it cannot be routed again.
    bool started = false;
};

}  // namespace slurmgate
