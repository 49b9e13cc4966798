// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/job/size.hpp"

namespace slurmgate {

/// Something that a user could add to a request, to leave Slurm less choice.
struct NarrowingOption {
    /// As it is typed.
    std::string text;
    std::function<void(Job&)> edit;
};

/// Those that could make `placement` the only one, with the least intrusive first.
std::vector<NarrowingOption> narrowing_options(const Job& job, const Placements& placements,
                                               const Placement& placement);

}  // namespace slurmgate
