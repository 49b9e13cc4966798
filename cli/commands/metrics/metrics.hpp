// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/invocation/command.hpp"

namespace slurmgate {

Command metrics_command();

}  // namespace slurmgate
