// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "bridge/api/release.hpp"
#include "common/base/result.hpp"

/// `job_modify` can give the user a message.
#define SLURMGATE_UPDATES_HAVE_MESSAGES SLURMGATE_SINCE(23, 2)

namespace slurmgate::controller {

/// Fails, with the reason, unless slurmctld's private functions and variables are those that were
/// verified. Nothing in `memory.hpp` may be called then.
const Result<>& check_release();

}  // namespace slurmgate::controller
