// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/placements.hpp"

// What Slurm will allocate to a job.
namespace slurmgate {

/// Of a whole job, or of one of its nodes.
struct Amounts {
    /// What Slurm calls CPUs.
    Count cores = 0;
    Size memory;
    /// One entry for each name and type. The type is "" where it is unknown or the nodes have none.
    GresList gres;

    bool operator==(const Amounts&) const = default;
};

struct JobSize {
    Count nodes = 1;
    Amounts total;
    /// On the node that gets the most.
    Amounts per_node;
    /// The most of a node's cores or memory that the job keeps from others, from 0 to 1.
    double node_share = 0;

    bool operator==(const JobSize&) const = default;
};

/// What the job gets in this partition. Where Slurm has a choice, this is the least, unless the job
/// is being judged under one of the other outcomes.
JobSize size_in(const Job& job, const PartitionFacts& partition, Facts& facts);

/// The same in whichever of the job's partitions gives least. If those are unknown, it is what the
/// request itself asks for.
JobSize size_of(const Job& job, Facts& facts);

/// Those of the job's partitions whose nodes could hold it, or else all of them. If none is known,
/// there is one without a name.
std::vector<const PartitionFacts*> possible_partitions(const Job& job, Facts& facts);

/// The most cores and the most GPUs that the job could get in any of its partitions.
Amounts largest_total(const Job& job, Facts& facts);

JobSize size_under(const Placement& placement, const Placements& placements);

/// The types of the GPUs that the job gets under that placement, or that it may get if it names
/// none.
Names gpu_types_under(const Placement& placement, const Placements& placements);

}  // namespace slurmgate
