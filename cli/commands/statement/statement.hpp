// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/invocation/command.hpp"

namespace slurmgate {

Command statement_command();

}  // namespace slurmgate
