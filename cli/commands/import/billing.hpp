// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>

#include "cli/commands/import/yaml_map.hpp"

namespace slurmgate::importing {

/// The prices that give what Slurm counts as `billing`, in hours. Nullopt if no account has a limit
/// on that, or if a weight cannot be expressed, which is then added to `omissions`. The partitions'
/// settings and the flags are in lower case.
std::optional<std::vector<Fields>> billing_prices(
    const Records& records, const std::vector<std::pair<std::string, Values>>& partitions,
    const Names& priority_flags, Messages& omissions);

}  // namespace slurmgate::importing
