// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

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

    bool operator==(const JobSize&) const = default;
};

/// What the job gets in this partition. Where Slurm has a choice, this is the least, unless the job
/// is being judged under one of the other outcomes.
JobSize size_in(const Job& job, const PartitionFacts& partition, Facts& facts);

/// The same in whichever of the job's partitions gives least. If those are unknown, it is what the
/// request itself asks for.
JobSize size_of(const Job& job, Facts& facts);

}  // namespace slurmgate
