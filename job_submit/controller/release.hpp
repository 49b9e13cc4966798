// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm_version.h>

#include <cstdint>

#include "common/base/result.hpp"

#define SLURMGATE_BUILT_FOR(year, month) \
    (SLURM_VERSION_NUMBER >> 8 == SLURM_VERSION_NUM(year, month, 0) >> 8)

/// `job_modify` can give the user a message.
#define SLURMGATE_UPDATES_HAVE_MESSAGES (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))

namespace slurmgate::controller {

/// Fails, with the reason, unless slurmctld's private functions and variables are those that were
/// verified. Nothing in `memory.hpp` may be called then. Slurm refuses a plugin that was built for
/// another release, so the headers tell which one is running.
const Result<>& check_release();

}  // namespace slurmgate::controller
