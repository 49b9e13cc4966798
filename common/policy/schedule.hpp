// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The `reservations` section. A name may have several slots, but Slurm's names are unique, so
// those slots get their start appended: g202_202508181900, in UTC.
#include <optional>
#include <vector>

#include "common/base/calendar.hpp"
#include "common/base/diagnostic.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate {

struct Slot {
    std::string name;
    /// What it is called in Slurm when it is made.
    std::string slurm_name;
    Place place;
    Names accounts;
    Names users;
    Instant start;
    Instant end;
    /// A host list or ALL; empty if Slurm is to choose `node_count` nodes.
    std::string nodes;
    Count node_count = 0;
    std::string partition;
    /// Some of `reservation_flags`.
    Names flags;
    bool benchmark = false;
};

using Schedule = std::vector<Slot>;

inline const Names reservation_flags{"FLEX", "IGNORE_JOBS", "MAGNETIC", "MAINT", "OVERLAP"};

/// The name in the policy, for one in Slurm: without a slot's start.
std::string_view slot_family(std::string_view slurm_name);

}  // namespace slurmgate
