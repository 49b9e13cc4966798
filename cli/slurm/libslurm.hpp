// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "cli/slurm/slurm_conf.hpp"
#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// The release whose headers this program was built with: `22.05.8`.
std::string built_for_slurm();

/// Call before any other libslurm function; further calls do nothing. If slurm.conf is broken,
/// libslurm says why and ends the process, which `main` turns into "could not run".
Result<> start_libslurm();

/// `start_libslurm`, also while slurm.conf includes a slurmgate.conf that does not exist yet.
Result<> start_libslurm_with(const SlurmConf& conf);

/// Why the last libslurm call failed, from `errno`.
std::string last_slurm_error();

}  // namespace slurmgate
