// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>
#include <vector>

#include "common/job/facts.hpp"
#include "common/job/job.hpp"

// Slurm applies an update in steps, and when one fails it keeps those before it.
namespace slurmgate {

/// A point at which Slurm could leave off.
struct PartialUpdate {
    /// The step that could fail, in scontrol's words.
    std::string_view step;
    /// The user's part in the earlier steps.
    Update done;
    /// The job after those steps, with the policy's edits.
    Job left;
    /// It has a new comment or the like, and takes from the cluster what it took before.
    bool only_relabelled = false;
};

/// Where an update, of which the policy makes `granted`, could end between the old job and the new.
std::vector<PartialUpdate> partial_updates(const Update& update, const Job& granted, Facts& facts);

/// If not, Slurm makes the whole change or none of it.
bool takes_several_steps(const Job& old, const Job& granted);

}  // namespace slurmgate
