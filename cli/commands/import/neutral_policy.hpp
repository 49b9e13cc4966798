// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/commands/import/import_policy.hpp"

namespace slurmgate {

/// The cluster as a whole policy file that changes nothing: what `check` would refuse, or `apply`
/// would change, is left out. `name` is what diagnostics call the file.
Result<ImportedPolicy> neutral_policy(const std::string& name, Diagnostics& diagnostics);

}  // namespace slurmgate
