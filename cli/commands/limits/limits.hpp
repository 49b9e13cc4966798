// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/invocation/command.hpp"

// Both ask slurmctld alone, so they need no policy file and show only what `PrivateData` lets them.
namespace slurmgate {

Command limits_command();
Command why_command();

}  // namespace slurmgate
