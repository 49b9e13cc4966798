// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

namespace slurmgate {

inline std::optional<double> median(std::vector<double> values) {
    if (values.empty()) return std::nullopt;
    std::ranges::sort(values);
    return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

}  // namespace slurmgate
