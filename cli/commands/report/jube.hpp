// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/commands/report/run.hpp"

namespace slurmgate::reporting {

/// If the run's job was submitted in a JUBE work package, adds the values of `jube analyse` to its
/// metrics, in its file too. Returns how many it has added.
Result<std::size_t> add_jube_results(Run& run);

}  // namespace slurmgate::reporting
