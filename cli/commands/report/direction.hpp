// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

namespace slurmgate::reporting {

enum class Better { unknown, lower, higher };

/// What a metric's unit or name suggests: `gflops` is better higher, `solve_seconds` lower.
Better direction_of(std::string_view metric, std::string_view unit = {});

std::string_view name_of(Better better);

}  // namespace slurmgate::reporting
