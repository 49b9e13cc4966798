// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

namespace slurmgate {

/// $SLURM_CONF, else the path chosen at build time.
std::string slurm_conf_path();
/// The file called `name` in slurm.conf's directory.
std::string beside_slurm_conf(std::string_view name);
/// The one that the plugin loads.
inline std::string installed_policy_path() { return beside_slurm_conf("slurmgate.yaml"); }

}  // namespace slurmgate
