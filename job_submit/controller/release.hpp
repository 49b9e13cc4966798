// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "bridge/api/slurm.hpp"
#include "common/base/result.hpp"

namespace slurmgate::controller {

/// Fails, with the reason, unless slurmctld's private functions and variables are those that were
/// verified. Nothing in `memory.hpp` may be called if this fails.
const Result<>& check_release();

}  // namespace slurmgate::controller
