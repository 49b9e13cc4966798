// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "cli/commands/report/run.hpp"

namespace slurmgate::reporting {

/// RFC 4180, a row for each run. No spreadsheet takes a cell for a formula.
std::string to_csv(const std::vector<Run>& runs);

}  // namespace slurmgate::reporting
