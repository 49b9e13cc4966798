// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

namespace slurmgate {

/// Why the partition's nodes could never run the job, or "".
std::string node_obstacle(const Job& job, const PartitionFacts& partition, Facts& facts);

/// What the user can change about that obstacle, or "" if only a smaller job would do.
std::string_view node_advice(const Job& job, const PartitionFacts& partition, Facts& facts);

}  // namespace slurmgate
