// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/slurm/state_directory.hpp"

namespace slurmgate {

/// The policy by which the plugin judges jobs. Charges are final, so a file that is broken or half
/// written must not make them. It is the installed one while the plugin cannot be asked.
Result<std::shared_ptr<const Policy>> policy_in_force(const StateDirectory& directory);

}  // namespace slurmgate
