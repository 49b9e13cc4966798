// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <optional>

#include "common/base/slurm_releases.hpp"
#include "common/job/job.hpp"
#include "common/policy/refusal.hpp"

// Requests and edits that Slurm would refuse, or carry out only in part, whatever the policy says.
namespace slurmgate {

/// Slurm may stop an update at these keys of scontrol although the job shows no change, as when a
/// key restates the job's value.
constexpr auto keys_that_may_fail_unseen = std::to_array<std::string_view>(
    {"CPUsPerTask", "EndTime", "Deadline", "Priority", "OverSubscribe", "Contiguous", "CoreSpec",
     "ThreadSpec", "ClusterFeatures", "Clusters", "WCKey", "TasksPerNode", "TasksPerSocket"});

/// Whether Slurm's request can hold each value in which `granted` differs from `request`.
std::optional<Refusal> check_edits_fit(const Job& request, const Job& granted,
                                       SlurmRelease release);

/// Whether slurmctld would survive the job.
std::optional<Refusal> check_slurmctld_survives(const Job& job, SlurmRelease release);

/// The update as the user gave it, before any rule.
std::optional<Refusal> check_update_as_given(const Update& update);

/// The update with the policy's edits, which make the job `granted`.
std::optional<Refusal> check_update_as_granted(const Update& update, const Job& granted,
                                               SlurmRelease release);

}  // namespace slurmgate
