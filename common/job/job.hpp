// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/hostlist.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"
#include "common/job/gres.hpp"
#include "common/job/licenses.hpp"

namespace slurmgate {

enum class Sharing { exclusive, exclusive_to_user, exclusive_to_mcs, oversubscribe };

/// One term of a PBS `select=`: `count` chunks, each with these resources.
struct PbsChunk {
    Count count = 0;
    Count ncpus = 0;
    Count mpiprocs = 0;
    Count ompthreads = 0;
    Count ngpus = 0;
    std::optional<Size> mem;

    bool operator==(const PbsChunk&) const = default;
};

/// What a script's `#PBS` lines ask for.
struct PbsRequest {
    std::vector<PbsChunk> chunks;
    /// Why Slurm cannot express it, or "".
    std::string refusal;

    bool operator==(const PbsRequest&) const = default;
};

struct Job;
struct NodeGroup;
struct PartitionFacts;

/// One of the ways in which Slurm could place a job.
struct Placement {
    const PartitionFacts* partition = nullptr;
    /// The job is on these nodes, as far as they go. Null if the nodes' sizes are unknown.
    const NodeGroup* group = nullptr;
    Count nodes = 1;
    /// Its tasks are spread over the nodes in the way that takes the most, and not the least.
    bool is_wasteful = false;
    /// Which of its GPU types a rule sees, and which it gets if it names none. "" for the first.
    std::string gpu_type;
    /// The job with the bounds that the plugin has added, if it has. They decide what the job
    /// gets, but rules do not see them as typed.
    const Job* bounded = nullptr;
    /// Each node gets as many tasks as the others, which Slurm does only by chance.
    bool is_even = false;

    bool operator==(const Placement&) const = default;
};

/// A job request as it reaches the controller, free of Slurm's sentinels and of the differences
/// between its releases. Members are named after sbatch's options. What the request leaves out is
/// nullopt, empty or false. `field_table.cpp` has a row for each member.
struct Job {
    std::string account;
    /// One, or several joined by commas.
    std::string qos;
    /// The whole list, only while the job is judged under each of its QOS in turn.
    Names qos_list;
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
    bool expedited_requeue = false;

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
    /// Also `--resources`, which the clients add to them.
    Licenses licenses;
    /// From `--tres-per-task`.
    Names licenses_per_task;

    std::string constraint;
    std::string prefer;
    NodeList nodelist;
    NodeList exclude;

    std::string job_name;
    std::string comment;
    /// Without the ticket of a budget.
    std::string admin_comment;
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
    Arguments args;
    /// Which component of a heterogeneous job this is.
    std::optional<Count> het_index;
    /// False for `--benchmark=off`.
    std::optional<bool> benchmark;
    std::optional<PbsRequest> pbs;

    // Texts from here on are in the one spelling that `common/job/spellings.hpp` gives them.
    std::optional<Count> core_spec;
    std::optional<Count> thread_spec;
    std::optional<Count> switches;
    std::optional<Duration> switches_wait;
    std::optional<Count> segment;
    bool spread_segments = false;
    bool consolidate_segments = false;
    bool spread_job = false;
    bool use_min_nodes = false;
    Names clusters;
    std::string cluster_constraint;
    /// `--batch`.
    std::string batch_constraint;
    std::string network;
    std::string burst_buffer;
    std::optional<Count> resv_ports;

    std::string distribution;
    std::string cpu_bind;
    std::string mem_bind;
    std::string gpu_bind;
    /// For resources other than GPUs.
    std::string tres_bind;
    Names gres_flags;
    std::string cpu_freq;
    std::string gpu_freq;
    Names power;

    /// Above 0, which is `hold`.
    std::optional<Count> priority;
    bool immediate = false;
    bool reboot = false;
    std::optional<Duration> delay_boot;
    std::optional<bool> wait_all_nodes;
    std::optional<bool> kill_on_invalid_dep;
    bool no_kill = false;
    std::optional<bool> oom_kill_step;
    bool stepmgr = false;
    std::string signal;
    std::string mem_update;
    bool external = false;

    std::string container;
    std::string container_id;
    std::string container_type;
    std::string context;
    std::string open_mode;
    std::string acctg_freq;
    Names profile;
    std::string extra;
    std::string x11;
    bool pty = false;
    bool get_user_env = false;
    std::string submit_host;
    /// Sorted; each is `name` or `name=value`, with `_` for `-` in the name.
    Names spank_options;
    /// The same for `--benchmark-*` without that prefix, from flags and a batch job's variables.
    Names benchmark_options;

    /// Only while the job is judged under each of its placements in turn.
    std::optional<Placement> placement;

    bool operator==(const Job&) const = default;
};

/// A copy that few requests need. A job takes over 2 KB, and slurmctld starts a thread for each
/// request, in which every further page of stack costs a page fault.
inline std::unique_ptr<Job> copy_if(bool is_needed, const Job& job) {
    return is_needed ? std::make_unique<Job>(job) : nullptr;
}

/// What an update says, or the queued job holds, that no `Job` shows.
struct UpdateDetails {
    /// scontrol's keys that it names, even with an empty value or the old one. The plugin lists
    /// only those in `keys_that_may_fail_unseen`.
    Names keys;
    /// `NumTasks` as given. `Update::asked` has at least a task for each node.
    std::optional<Count> ntasks;
    /// The top of the job's range of CPUs after the update, as from `NumCPUs=1-4`.
    std::optional<Count> max_cores;
    /// The most nodes that Slurm itself gave the job, if the update leaves them as they are.
    std::optional<Count> implied_max_nodes;
    /// `NumNodes=2,4`.
    bool lists_sizes = false;
    /// `TimeLimit=0`, which `Job` takes for unlimited.
    bool has_zero_time = false;
    /// The job has several CPUs for each task, although it was submitted without `-c`.
    bool has_unasked_cpus = false;
    /// The id of a heterogeneous job if the update is for all its components, which then share it.
    std::string het_job;

    bool operator==(const UpdateDetails&) const = default;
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
    UpdateDetails details;
};

}  // namespace slurmgate
