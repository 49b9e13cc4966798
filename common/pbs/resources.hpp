// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/job/job.hpp"
#include "common/script/pbs_directives.hpp"

namespace slurmgate::pbs {

enum class Placement { free, scatter, pack };

/// What the `-l` lists ask for, except the walltime.
struct Resources {
    std::vector<PbsChunk> chunks;
    Placement placement = Placement::free;
    bool exclusive = false;
    /// A `mem=` outside any chunk, which sbatch takes for each node.
    std::optional<Size> mem;
    /// Named in `nodes=`.
    Names hosts;
};

Result<Resources> read_resources(const Script& script);

/// `[[H:]M:]S`, rounded up to minutes.
Result<Duration> parse_walltime(std::string_view text);

}  // namespace slurmgate::pbs
