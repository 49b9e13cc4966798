// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// Null if `diagnostics` got an error. Every file is read through `sources`.
std::shared_ptr<const Policy> load_policy(const std::string& path, Sources& sources,
                                          Diagnostics& diagnostics);

}  // namespace slurmgate
