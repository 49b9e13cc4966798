// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <memory>

#include "common/job/fields.hpp"
#include "common/job/placed_size.hpp"

// What Slurm will allocate to a job. A decision asks for this many times, so the answers are kept
// in `Facts::known_sizes`.
namespace slurmgate {

/// For `Facts::known_sizes`, where several facts are to share them.
std::shared_ptr<KnownSizes> no_known_sizes();

std::shared_ptr<const Placements> placements_in(const Job& job, const PartitionFacts& partition,
                                                Facts& facts);

/// What the job gets in this partition. Where Slurm has a choice, this is the least, unless the job
/// is being judged under one of the other outcomes.
JobSize size_in(const Job& job, const PartitionFacts& partition, Facts& facts);

/// The same in whichever of the job's partitions gives least. If those are unknown, it is what the
/// request itself asks for.
JobSize size_of(const Job& job, Facts& facts);

/// What Slurm's choice of a partition, of nodes and of their number changes for a job.
struct Variation {
    /// Also where it may choose a type of GPU.
    bool in_total = false;
    bool in_memory_per_node = false;
    bool in_anything = false;

    void add(const Variation& other) {
        in_total |= other.in_total;
        in_memory_per_node |= other.in_memory_per_node;
        in_anything |= other.in_anything;
    }
};

Variation variation_of(const Job& job, Facts& facts);

/// Those of the job's partitions whose nodes could hold it, or else all of them. If none is known,
/// there is one without a name.
std::vector<const PartitionFacts*> possible_partitions(const Job& job, Facts& facts);

/// Visits the largest sizes that the job could get: on each kind of node of each of its partitions,
/// with each type of GPU, and with `each_count` on each number of nodes in its range.
void for_each_large_size(const Job& job, Facts& facts, bool each_count,
                         const std::function<void(const PartitionFacts&, const JobSize&)>& visit);

/// The options from which a job's size is worked out.
FieldSet fields_that_decide_size();

}  // namespace slurmgate
