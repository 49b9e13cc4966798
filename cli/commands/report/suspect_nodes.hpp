// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/commands/report/run.hpp"

namespace slurmgate::reporting {

struct SuspectNode {
    std::string name;
    /// In how many runs it took part, was bad, and started its tasks last.
    std::size_t runs = 0;
    std::size_t bad = 0;
    std::size_t slowest = 0;
    /// From the newest run in which it was bad.
    std::string reason;
};

/// The nodes that were bad or slowest in several runs.
std::vector<SuspectNode> suspect_nodes(const std::vector<Run>& runs);

}  // namespace slurmgate::reporting
