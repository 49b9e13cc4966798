// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/report/comparison.hpp"

namespace slurmgate::reporting {

/// One HTML page that needs no script, no other file and no network.
std::string to_page(const Collection& found, const std::vector<Series>& series,
                    const std::optional<Comparison>& comparison);

}  // namespace slurmgate::reporting
