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

/// Has every key of a partition except `Priority`, which only sets two other keys.
PartitionLine line_of(const partition_info_t& partition);

}  // namespace slurmgate
