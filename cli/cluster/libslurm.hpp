// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/result.hpp"
#include "common/request/submission.hpp"

namespace slurmgate {

/// The release whose headers this program was built with: `22.05.8`.
std::string built_for_slurm();
SlurmRelease built_for_release();

/// Call before any other libslurm function; further calls do nothing. If slurm.conf is broken,
/// libslurm says why and ends the process, which `main` turns into "could not run".
Result<> start_libslurm();

/// Why the last libslurm call failed, from `errno`.
std::string last_slurm_error();

}  // namespace slurmgate
