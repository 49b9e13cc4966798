// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// Fails if the plugin would refuse one of these paths, because others than root and slurm.conf's
/// SlurmUser could replace it.
Result<> check_trusted_by_controller(const Names& paths);

}  // namespace slurmgate
