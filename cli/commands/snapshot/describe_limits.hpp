// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include "common/base/json.hpp"

namespace slurmgate {

/// Adds a cluster file's `limits` to its `sections`, if the cluster has any.
void describe_limits(const assoc_mgr_info_msg_t& message, const slurm_conf_t& configuration,
                     Json& sections);

}  // namespace slurmgate
