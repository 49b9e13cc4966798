// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

// What a request takes of real nodes.
namespace slurmgate {

/// Slurm gives whole nodes for `--core-spec` and `--thread-spec` too, if AllowSpecResourcesUsage is
/// set. That is assumed, so that they are no way round a limit.
bool is_exclusive(const Job& job);

/// The fewest cores that the job would keep from others in this partition: whole nodes under
/// `--exclusive` or `--mem=0`.
Count cores_in(const Job& job, const PartitionFacts& partition);
/// The most of that over the job's partitions, since it may start in any.
Count job_cores(const Job& job, Facts& facts);
/// The top of the job's range of nodes, as far as its partitions have that many.
Count most_nodes(const Job& job, Facts& facts);

/// What Slurm allocates, and so charges for.
struct AllocatedResources {
    Count cores = 0;
    Count gpus = 0;
};

/// The least in this partition: whole nodes with their GPUs if the job is exclusive.
AllocatedResources allocated_in(const Job& job, const PartitionFacts& partition);

/// From any memory spelling, else the partition's default; a whole node's where it takes that.
Size mem_per_node(const Job& job, Facts& facts);

/// Why the partition's nodes could never run the job, or "". Where in doubt, they could.
std::string node_obstacle(const Job& job, const PartitionFacts& partition, Facts& facts);

}  // namespace slurmgate
