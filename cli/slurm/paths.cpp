// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/paths.hpp"

#include <cstdlib>

namespace slurmgate {

std::string slurm_conf_path() {
    const char* chosen = std::getenv("SLURM_CONF");
    return chosen != nullptr && *chosen != '\0' ? chosen : SLURMGATE_SLURM_CONF;
}

std::string beside_slurm_conf(std::string_view name) {
    const auto path = slurm_conf_path();
    return path.substr(0, path.rfind('/') + 1).append(name);
}

}  // namespace slurmgate
