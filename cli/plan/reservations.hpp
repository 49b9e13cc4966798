// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The policy's schedule against slurmctld's reservations. `start_libslurm` comes first.
#include <vector>

#include "cli/accounting/state.hpp"
#include "common/base/json.hpp"
#include "common/base/result.hpp"
#include "common/policy/schedule.hpp"

namespace slurmgate {

struct ReservationChange {
    enum class Action { add, change, remove };

    Action action = Action::add;
    /// The reservation's name in Slurm.
    std::string name;
    /// Null for a removal.
    const Slot* slot = nullptr;
    std::vector<Edit> settings;
    /// What a change replaces.
    Slot running;

    std::string to_text() const;
    Json to_json() const;
};

/// Leaves out the slots that are over. With `prune`, a reservation that the schedule lacks is
/// removed, unless it is for maintenance.
Result<std::vector<ReservationChange>> compare_reservations(const Schedule& schedule,
                                                            const TimeZone& zone, bool prune);

/// Makes all the changes that it can, and fails with the reasons for the others.
Result<> change_reservations(const std::vector<ReservationChange>& changes);

}  // namespace slurmgate
