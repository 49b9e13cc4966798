// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

namespace slurmgate {

/// No two components of a heterogeneous job share a node. Says why the partition has too few for
/// this component beside those others that can run nowhere else, or gives "".
std::string component_nodes_obstacle(const Job& job, const PartitionFacts& partition, Facts& facts);

}  // namespace slurmgate
