// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>

#include "bridge/facts/accounting.hpp"
#include "cli/accounting/state.hpp"
#include "common/base/result.hpp"

// slurmctld judges jobs by its own copy of the database, which slurmdbd does not always keep right.
namespace slurmgate {

/// What GrpWall limits. It is counted as if it were a TRES of which each job has one.
constexpr const char* wall_counter = "wall";

struct ControllerRecords {
    /// An association has all that it inherits.
    Records records;
    /// In minutes, by record and by TRES, without the limit.
    std::map<RecordId, std::map<std::string, Counter>> usage;
    /// The TRES that it counts.
    std::set<std::string> tres;
};

/// `start_libslurm` comes first.
Result<ControllerRecords> read_controller_records();

/// What would bring the controller's copy in line with the `database`. A record that it lacks
/// counts as new.
Changes controller_lag(const ControllerRecords& controller, const Records& database);

}  // namespace slurmgate
