// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/job/job.hpp"
#include "common/pbs/requested.hpp"
#include "common/script/pbs_directives.hpp"

namespace slurmgate::pbs {

enum class Placement { free, scatter, pack };

/// What the `-l` lists and `-P` ask for, except times.
struct Resources {
    /// Each has its share of what the script asks for a process or for the whole job.
    std::vector<PbsChunk> chunks;
    Placement placement = Placement::free;
    bool exclusive = false;
    Names hosts;
    NodeKind node;
    JobResources job;
    /// Of a job without chunks.
    std::optional<Size> mem;
};

Result<Resources> read_resources(const Script& script, const PbsSettings& site);

}  // namespace slurmgate::pbs
