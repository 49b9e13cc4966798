// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/calendar.hpp"
#include "common/base/result.hpp"
#include "common/job/job.hpp"
#include "common/script/words.hpp"

namespace slurmgate {

/// What `scontrol update [JobId=X] Key=value...`, `scontrol hold` or `scontrol release` would ask
/// of the pending job `old`. The first word is scontrol's name or path.
Result<Update> parse_update(const Arguments& words, const Job& old, Instant now,
                            const TimeZone& timezone);

}  // namespace slurmgate
