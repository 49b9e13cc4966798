// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

// Slurm's order of limits: the partition's QOS, the job's QOS, the user's association, and then the
// accounts above it. The first that sets a limit decides it, except that the shared limits of
// associations all hold together.
//
// `declared` is a policy's caps or null. They stand in for Slurm's own, as if it had been applied.
namespace slurmgate {

enum class CapHolder { partition, qos, member, account };

/// Its texts last as long as the facts and the policy.
struct CapInForce {
    CapKind kind;
    std::string_view resource;
    Count amount;
    CapHolder holder;
    /// Of the QOS or the account.
    std::string_view name;
};

struct CapsInForce {
    /// In Slurm's order.
    std::vector<CapInForce> caps;
    /// One of the two QOS has DenyOnLimit.
    bool denies = false;
};

/// `partition` is null where it is unknown.
CapsInForce caps_in_force(const Job& job, const PartitionFacts* partition, Facts& facts,
                          const CapTables* declared);

/// Of the job's own QOS. Those of a partition's QOS lift no limit of the partition.
bool has_qos_flag(const Job& job, QosFlag flag, Facts& facts, const CapTables* declared);

/// The time limit that these caps give a job that has none, in a partition with no DefaultTime.
std::optional<Duration> time_from_caps(const CapsInForce& in_force, const Job& job,
                                       const PartitionFacts* partition, Facts& facts);

}  // namespace slurmgate
