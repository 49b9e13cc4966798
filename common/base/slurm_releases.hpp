// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

// The one table of what differs between the releases of Slurm. No other file names a release.
//
// Code asks `RELEASE >= SINCE_...`. Where it has Slurm's headers, RELEASE is SLURM_VERSION_NUMBER,
// also in an `#if`: Slurm loads only a plugin that was built for it. In common/ it is
// `Facts::release()`. The rows are macros so that the preprocessor can read them too.

/// As Slurm's SLURM_VERSION_NUM.
#define SLURMGATE_RELEASE(year, month, micro) (((year) << 16U) + ((month) << 8U) + (micro))

// Slurm 23.02

/// A partition's AllowAccounts and DenyAccounts also cover the accounts below those named.
#define SINCE_ACCOUNT_LISTS_COVER_SUBACCOUNTS SLURMGATE_RELEASE(23, 2, 0)
/// A relative `Include` in an included file is relative to slurm.conf, and no longer to that file.
#define SINCE_INCLUDE_BESIDE_SLURM_CONF SLURMGATE_RELEASE(23, 2, 0)
/// slurmdbd refuses an association whose list names a QOS that is not yet committed.
#define SINCE_CHECKED_QOS_LISTS SLURMGATE_RELEASE(23, 2, 0)
/// When Slurm cuts a node down to the cores of a GPU job's tasks, it counts all of their CPUs.
#define SINCE_GPU_NODES_COUNT_ALL_CPUS SLURMGATE_RELEASE(23, 2, 0)
/// An update can change `--input`, `--error` and `--extra`.
#define SINCE_STREAM_AND_EXTRA_UPDATES SLURMGATE_RELEASE(23, 2, 0)
/// `job_modify` can give the user a message.
#define SINCE_UPDATE_MESSAGES SLURMGATE_RELEASE(23, 2, 0)
/// An update's number of tasks counts only with the flag TASKS_CHANGED.
#define SINCE_TASKS_CHANGED_FLAG SLURMGATE_RELEASE(23, 2, 0)
/// `--nodes=2,4,8`. scontrol's `NumNodes=4` now means 4-4, where it gave only the least.
#define SINCE_JOB_SIZE_LISTS SLURMGATE_RELEASE(23, 2, 0)
/// If `--nodelist` names more nodes than the job's maximum, Slurm chooses among them.
#define SINCE_NODELIST_AS_CHOICE SLURMGATE_RELEASE(23, 2, 0)
/// `--container-id`, and salloc passes on `--container`.
#define SINCE_CONTAINER_ID SLURMGATE_RELEASE(23, 2, 0)
/// A job's record has `failed_node`.
#define SINCE_FAILED_NODE SLURMGATE_RELEASE(23, 2, 0)
/// A reservation has a comment.
#define SINCE_RESERVATION_COMMENT SLURMGATE_RELEASE(23, 2, 0)
/// A partition has this key.
#define SINCE_MAX_CPUS_PER_SOCKET SLURMGATE_RELEASE(23, 2, 0)
/// A partition has this key.
#define SINCE_POWER_DOWN_ON_IDLE SLURMGATE_RELEASE(23, 2, 0)

// Slurm 23.11

/// `gres/gpu`, where it was `gres:gpu`.
#define SINCE_GRES_WITH_SLASH SLURMGATE_RELEASE(23, 11, 0)
/// slurmctld starts afresh on a reconfigure.
#define SINCE_RECONFIGURE_RESTARTS SLURMGATE_RELEASE(23, 11, 0)
/// `--cpu-freq` with a single frequency also asks for the governor UserSpace.
#define SINCE_IMPLIED_GOVERNOR SLURMGATE_RELEASE(23, 11, 0)
/// srun reads SLURM_CPUS_PER_TASK, and no longer SRUN_CPUS_PER_TASK.
#define SINCE_SRUN_READS_CPUS_PER_TASK SLURMGATE_RELEASE(23, 11, 0)
/// When an account moves, slurmctld keeps its sub-accounts in their old place. Fixed in 25.11.
#define SINCE_MISPLACED_SUBACCOUNTS SLURMGATE_RELEASE(23, 11, 0)
/// `--gres-flags=one-task-per-sharing` and `multiple-tasks-per-sharing`.
#define SINCE_TASKS_PER_SHARING SLURMGATE_RELEASE(23, 11, 0)
/// A node takes only as many tasks as the CPUs of its GPUs allow, and may get CPUs for more GPUs
/// than it has.
#define SINCE_CPUS_PER_GPU_LIMIT_TASKS SLURMGATE_RELEASE(23, 11, 0)
/// A QOS has the flag Relative.
#define SINCE_RELATIVE_QOS SLURMGATE_RELEASE(23, 11, 0)
/// A reservation's `node_cnt` is a number, where it was an array.
#define SINCE_ONE_RESERVATION_NODE_COUNT SLURMGATE_RELEASE(23, 11, 0)
/// A node's record has `instance_type`.
#define SINCE_INSTANCE_TYPE SLURMGATE_RELEASE(23, 11, 0)

// Slurm 23.11.4

/// `--gres-flags=allow-task-sharing`.
#define SINCE_ALLOW_TASK_SHARING SLURMGATE_RELEASE(23, 11, 4)

// Slurm 24.05

/// In an `#SBATCH` line, a backslash before a space keeps the word together.
#define SINCE_ESCAPED_SPACES SLURMGATE_RELEASE(24, 5, 0)
/// A job may get more nodes than it has tasks, which `--ntasks-per-node` then adds.
#define SINCE_NODES_ADD_TASKS SLURMGATE_RELEASE(24, 5, 0)
/// `--spread-job` with GPUs for the job as a whole crashes slurmctld. Fixed in 25.05.
#define SINCE_SPREAD_GPUS_CRASH SLURMGATE_RELEASE(24, 5, 0)
/// `--segment`.
#define SINCE_SEGMENTS SLURMGATE_RELEASE(24, 5, 0)
/// `--stepmgr`, and `--resv-ports` for a whole job.
#define SINCE_STEPMGR SLURMGATE_RELEASE(24, 5, 0)
/// `--power` is gone.
#define SINCE_NO_POWER_FLAGS SLURMGATE_RELEASE(24, 5, 0)
/// `%b` in the name of an output file.
#define SINCE_TASK_MODULO_PATTERN SLURMGATE_RELEASE(24, 5, 0)
/// srun keeps an `--ntasks-per-node` that does not match the tasks and the nodes.
#define SINCE_SRUN_KEEPS_TASKS_PER_NODE SLURMGATE_RELEASE(24, 5, 0)
/// A partition has this key.
#define SINCE_EXCLUSIVE_TOPO SLURMGATE_RELEASE(24, 5, 0)
/// A node's record has `gpu_spec`.
#define SINCE_GPU_SPEC SLURMGATE_RELEASE(24, 5, 0)
/// `slurm_job_reason_string` is renamed.
#define SINCE_STATE_REASON_STRING SLURMGATE_RELEASE(24, 5, 0)
/// slurmctld's packers return a buffer, and `pack_all_node` becomes `pack_all_nodes`.
#define SINCE_PACKERS_RETURN_BUFFERS SLURMGATE_RELEASE(24, 5, 0)

// Slurm 24.11

/// `--qos=a,b`.
#define SINCE_QOS_LISTS SLURMGATE_RELEASE(24, 11, 0)
/// A job does not start if the CPUs that Slurm picked for it are too few for its tasks.
#define SINCE_TASKS_MUST_FIT_CPUS SLURMGATE_RELEASE(24, 11, 0)
/// A job that gives its tasks gets only their CPUs, whatever `--mincpus` says.
#define SINCE_TASKS_DECIDE_CPUS SLURMGATE_RELEASE(24, 11, 0)
/// Under CR_Socket a job with GPUs follows `--distribution=*:block`. 22.05 does not; those between
/// were not tried.
#define SINCE_GPU_JOBS_FILL_SOCKETS SLURMGATE_RELEASE(24, 11, 0)
/// `--spread-job` deals out the tasks evenly. 22.05 does not; those between were not tried.
#define SINCE_EVEN_SPREAD SLURMGATE_RELEASE(24, 11, 0)
/// `--oom-kill-step`.
#define SINCE_OOM_KILL_STEP SLURMGATE_RELEASE(24, 11, 0)
/// A query for associations has flags, where it had a member for each choice.
#define SINCE_ASSOCIATION_QUERY_FLAGS SLURMGATE_RELEASE(24, 11, 0)
/// A query for QOS has flags in place of `with_deleted`.
#define SINCE_QOS_QUERY_FLAGS SLURMGATE_RELEASE(24, 11, 0)

// Slurm 24.11.4

/// To keep to MaxMemPerCPU with `--mem`, Slurm also raises the CPUs of each task.
#define SINCE_MEMORY_RAISES_CPUS_PER_TASK SLURMGATE_RELEASE(24, 11, 4)

// Slurm 25.05

/// `--spread-job` with GPUs for the job as a whole no longer crashes slurmctld.
#define SINCE_SPREAD_GPUS_FIXED SLURMGATE_RELEASE(25, 5, 0)
/// An update can change `--mcs-label`.
#define SINCE_MCS_LABEL_UPDATES SLURMGATE_RELEASE(25, 5, 0)
/// After the hook, a new QOS, account or partition may also give a job another time limit.
#define SINCE_REROUTING_RESETS_TIME SLURMGATE_RELEASE(25, 5, 0)
/// srun and salloc take their CPUs per task from the allocation, and no longer from their options.
#define SINCE_CLIENTS_FOLLOW_CPUS_PER_TASK SLURMGATE_RELEASE(25, 5, 0)
/// Before a heterogeneous job starts, its memory is estimated with DefMemPerGPU in mind.
#define SINCE_HET_CHECK_KNOWS_GPU_MEMORY SLURMGATE_RELEASE(25, 5, 0)
/// A job with GPUs, `-c` and `--overcommit` gets CPUs for all its tasks. On 24.11 it does not, and
/// on 26.05 it does; those between were not tried.
#define SINCE_OVERCOMMIT_KEEPS_TASK_CPUS SLURMGATE_RELEASE(25, 5, 0)
/// `sbatch --external`.
#define SINCE_EXTERNAL_JOBS SLURMGATE_RELEASE(25, 5, 0)
/// A partition has the key Topology.
#define SINCE_PARTITION_TOPOLOGY SLURMGATE_RELEASE(25, 5, 0)
/// A job's record has `licenses_allocated`.
#define SINCE_ALLOCATED_LICENSES SLURMGATE_RELEASE(25, 5, 0)
/// A node's record has `alloc_cpus`, which the select plugin kept before.
#define SINCE_NODE_ALLOC_CPUS SLURMGATE_RELEASE(25, 5, 0)

// Slurm 25.11

/// `--requeue=expedite`.
#define SINCE_EXPEDITED_REQUEUE SLURMGATE_RELEASE(25, 11, 0)
/// `--spread-segments` and `--consolidate-segments`.
#define SINCE_SEGMENT_PLACEMENT SLURMGATE_RELEASE(25, 11, 0)
/// slurmctld no longer misplaces the sub-accounts of an account that moves.
#define SINCE_MENDED_SUBACCOUNT_MOVES SLURMGATE_RELEASE(25, 11, 0)
/// A submission's answer and `slurm_complete_job` name a job by a `slurm_step_id_t`.
#define SINCE_STEP_IDS SLURMGATE_RELEASE(25, 11, 0)
/// libslurm expands the patterns in the name of an output file.
#define SINCE_STDIO_EXPANSION SLURMGATE_RELEASE(25, 11, 0)
/// The flags of SelectTypeParameters are named SELECT_*, where they were CR_*.
#define SINCE_SELECT_FLAG_NAMES SLURMGATE_RELEASE(25, 11, 0)
/// A node's record has `parameters`.
#define SINCE_NODE_PARAMETERS SLURMGATE_RELEASE(25, 11, 0)

// Slurm 26.05

/// `--mem-update`.
#define SINCE_MEM_UPDATE SLURMGATE_RELEASE(26, 5, 0)
/// A job of one task never starts if `--ntasks-per-node` is larger. On 24.11 it does start; those
/// between were not tried.
#define SINCE_LONE_TASK_NEEDS_ROOM SLURMGATE_RELEASE(26, 5, 0)
/// For a job of one node, Slurm adds up the GPUs of the nodes that it passes over, and so picks one
/// that has too few for `--gpus`.
#define SINCE_ONE_NODE_MISCOUNTS_GPUS SLURMGATE_RELEASE(26, 5, 0)
/// A queued job that gets fewer GPUs also gets fewer cores for them. It did not in 22.05, and the
/// releases between were not tried.
#define SINCE_CORES_FOLLOW_UPDATED_GPUS SLURMGATE_RELEASE(26, 5, 0)
/// `--container-type`.
#define SINCE_CONTAINER_TYPE SLURMGATE_RELEASE(26, 5, 0)
/// An update fails if it leaves a job fewer tasks than nodes.
#define SINCE_TASK_FOR_EACH_NODE SLURMGATE_RELEASE(26, 5, 0)
/// Slurm fills in a job's maximum node count from its tasks, and marks that with a flag.
#define SINCE_IMPLICIT_MAX_NODES SLURMGATE_RELEASE(26, 5, 0)
/// A partition has the key Exclusive. Its ExclusiveTopo implies whole nodes, and rules out
/// ExclusiveUser.
#define SINCE_EXCLUSIVE_KEY SLURMGATE_RELEASE(26, 5, 0)
/// `slurm_load_job` and `slurm_requeue` take a `slurm_step_id_t`.
#define SINCE_CALLS_TAKE_STEP_IDS SLURMGATE_RELEASE(26, 5, 0)
/// `slurm_free_ctl_conf` is renamed.
#define SINCE_FREE_CONF SLURMGATE_RELEASE(26, 5, 0)
/// The name of a new reservation must be freed with `xfree`.
#define SINCE_XMALLOC_RESERVATION_NAME SLURMGATE_RELEASE(26, 5, 0)
/// The node usage that `pack_all_nodes` reads has its own lock, which no hook holds.
#define SINCE_NODE_USAGE_LOCK SLURMGATE_RELEASE(26, 5, 0)

namespace slurmgate {

class SlurmRelease {
  public:
    /// From SLURM_VERSION_NUMBER or a SINCE_ row.
    constexpr SlurmRelease(std::uint32_t number = 0) : number_(number) {}
    constexpr SlurmRelease(std::uint32_t year, std::uint32_t month)
        : number_(SLURMGATE_RELEASE(year, month, 0)) {}

    /// 24.11 for 24.11.5.
    constexpr SlurmRelease without_micro() const { return {number_ & ~0xFFU}; }
    /// `24.11`.
    std::string to_text() const {
        return fmt::format("{}.{:02}", number_ >> 16U, (number_ >> 8U) & 0xFFU);
    }

    auto operator<=>(const SlurmRelease&) const = default;

  private:
    std::uint32_t number_;
};

struct SupportedRelease {
    SlurmRelease release;
    /// The version of Slurm's protocol, as the high byte of SLURM_PROTOCOL_VERSION.
    std::uint8_t protocol = 0;
    /// The long options that sbatch, salloc or srun gained.
    std::string_view new_options;
};

/// The plugin reads slurmctld's private memory on these releases only. docs/dev/porting.md lists
/// what to verify before adding one.
constexpr auto supported_releases = std::to_array<SupportedRelease>({
    {{22, 5}, 38, ""},
    {{23, 2}, 39, "autocomplete container-id extra tres-per-task"},
    {{23, 11}, 40, "external-launcher treewidth tres-bind"},
    {{24, 5}, 41, "segment stepmgr"},
    {{24, 11}, 42, "oom-kill-step"},
    {{25, 5}, 43, "external wait-for-children"},
    {{25, 11}, 44, "consolidate-segments resources spread-segments"},
    {{26, 5}, 45, "async container-type ignore-signals mem-update"},
});

constexpr SlurmRelease oldest_release = supported_releases.front().release;
constexpr SlurmRelease newest_release = supported_releases.back().release;

}  // namespace slurmgate
