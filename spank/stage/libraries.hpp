// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "spank/runtime/step.hpp"

namespace slurmgate::benchmark {

/// If `program` is one, and loads libraries that are not the system's own, makes the private
/// directory `links`/`name` with a link to each. Returns whether it has.
bool link_libraries(const std::string& program, const std::string& links, const std::string& name,
                    const StageConfig& config);

}  // namespace slurmgate::benchmark
