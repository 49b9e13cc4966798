// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/json.hpp"
#include "common/job/job.hpp"

// Jobs and their changes as the decision log and `explain` spell them.
namespace slurmgate {

struct Field;

/// What the request itself says, by the fields' names. Of the script's arguments, only how many.
Json job_to_json(const Job& job);

/// The reverse; arguments come back empty. Members that this release cannot put into a job are
/// added to `ignored`.
Result<Job> job_from_json(const Json& object, Names& ignored);

/// Null, or false for a flag, if the job lacks the field.
Json stored_json(const Field& field, const Job& job);

/// The new value of each field that differs.
Json changes_to_json(const Job& before, const Job& after);

}  // namespace slurmgate
