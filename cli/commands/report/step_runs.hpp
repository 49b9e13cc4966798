// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <vector>

#include "cli/commands/report/run.hpp"

namespace slurmgate::reporting {

/// The runs, and a run for each step of a scaling study within one of them. Such a study is a
/// command that ran on several node counts. Its runs have that command as the tag `step`.
std::vector<Run> with_step_runs(std::vector<Run> runs);

}  // namespace slurmgate::reporting
