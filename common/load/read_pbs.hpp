// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/pbs_settings.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate {

/// `settings.pbs`, which is true, false or a map. Nullopt if `#PBS` lines are not to be read.
std::optional<PbsSettings> read_pbs_settings(const yaml::Node* node, Diagnostics& diagnostics);

}  // namespace slurmgate
