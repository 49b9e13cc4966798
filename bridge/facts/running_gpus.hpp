// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include <map>

#include "common/base/units.hpp"

namespace slurmgate::bridge {

/// The GPUs that running and suspended jobs hold, by the uid of their owner.
std::map<uid_t, Count> read_running_gpus(const job_info_msg_t& jobs);

}  // namespace slurmgate::bridge
