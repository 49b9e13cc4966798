// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

// What Slurm would use where a request is silent; empty where that is unknown.
namespace slurmgate {

std::string effective_account(const Job& job, Facts& facts);
/// The owner's association with the job's account, or null.
const Association* association_of(const Job& job, Facts& facts);
std::string effective_qos(const Job& job, Facts& facts);
/// In lower case, and each name of a list once.
std::string normal_qos(std::string_view text);
Names effective_partitions(const Job& job, Facts& facts);
/// Those of the job's partitions that exist.
std::vector<const PartitionFacts*> partitions_of(const Job& job, Facts& facts);
struct NodeRange {
    Count least = 0;
    std::optional<Count> most;

    bool operator==(const NodeRange&) const = default;
};

/// The partition's MinNodes and MaxNodes, as they apply to this job.
NodeRange nodes_allowed(const Job& job, const PartitionFacts& partition, Facts& facts);

/// What Slurm gives a job that has no time limit: the partition's DefaultTime, else what its QOS
/// and association allow, even above the partition's MaxTime, else that MaxTime.
Duration default_time(const Job& job, const PartitionFacts* partition, Facts& facts,
                      const CapTables* declared);
/// The longest that any of its partitions would give the job; Slurm's own default is unlimited.
Duration effective_time(const Job& job, Facts& facts);

}  // namespace slurmgate
