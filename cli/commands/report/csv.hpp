// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/commands/report/run.hpp"

namespace slurmgate::reporting {

/// A row for each run.
std::string to_csv(const std::vector<Run>& runs);

}  // namespace slurmgate::reporting
