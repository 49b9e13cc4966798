// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/slurm/slurm_conf.hpp"
#include "common/policy/site.hpp"

namespace slurmgate {

/// Reports what slurmctld would not start with.
void check_partition(const Partition& partition, const NodeInventory& nodes,
                     Diagnostics& diagnostics);

/// The TRES that these TRESBillingWeights name and Slurm tracks only when told to, in lower case.
Names billed_tres(const std::string& weights);

}  // namespace slurmgate
