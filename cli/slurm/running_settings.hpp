// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <map>
#include <string>

#include "cli/slurm/partitions.hpp"

// What slurmctld runs with, in slurm.conf's words. They are read from Slurm's structures, since
// the text that it prints of them changes between releases.
namespace slurmgate {

/// The settings that a policy can depend on, by their keys in lower case.
std::map<std::string, std::string> settings_of(const slurm_conf_t& configuration);

/// With every key of a partition but `State`, and `Priority`, which only sets two others.
PartitionLine line_of(const partition_info_t& partition);

}  // namespace slurmgate
