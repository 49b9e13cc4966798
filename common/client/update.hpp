// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/calendar.hpp"
#include "common/base/result.hpp"
#include "common/base/slurm_releases.hpp"
#include "common/job/job.hpp"
#include "common/script/words.hpp"

namespace slurmgate {

/// What `scontrol update [JobId=X] Key=value...`, `scontrol hold` or `scontrol release` would ask
/// of the pending job `old`. The first word is scontrol's name or path.
Result<Update> parse_update(const Arguments& words, const Job& old, Instant now,
                            const TimeZone& timezone, SlurmRelease release = oldest_release);

/// 1 for `JobId=7+1`. Nullopt if the update is for the whole job.
std::optional<Count> component_to_update(const Arguments& words);

}  // namespace slurmgate
