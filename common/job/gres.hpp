// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

/// A count of one generic resource, such as `gpu:a100:2`.
struct Gres {
    std::string name;
    std::string type;
    Count count = 1;

    bool is_gpu() const { return name == "gpu"; }
    bool operator==(const Gres&) const = default;
};

using GresList = std::vector<Gres>;

/// Reads every spelling that users and Slurm's releases have: `gpu`, `gpu:2`, `gres:gpu:a100:2`,
/// `gres/gpu=1`, `bandwidth:4K`, and a node's `gpu:a100:4(S:0-1)`, joined by commas.
Result<GresList> parse_gres(std::string_view text);

/// `gpu:a100:2`; the count is always written.
std::string to_text(const Gres& gres);

Count gpu_count(const GresList& list);

}  // namespace slurmgate
