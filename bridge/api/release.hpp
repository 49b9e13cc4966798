// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm_version.h>

#include "common/base/slurm_release.hpp"

/// Whether the headers are of this release or a later one. Slurm refuses a plugin that was built
/// for another release, so they also tell which one is running.
#define SLURMGATE_SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

// How Slurm's releases differ in behaviour. `SlurmRelease` has what a decision depends on,
// `slurm.hpp` the differences in Slurm's public functions, and `job_submit/controller/symbols.hpp`
// those in its private ones.
namespace slurmgate::release {

constexpr int year = SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER);
constexpr int month = SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER);
constexpr SlurmRelease built_for{year, month};

/// An update can change `--input`, `--error` and `--extra`.
constexpr bool updates_streams_and_extra = SLURMGATE_SINCE(23, 2);
/// A relative `Include` in an included file is relative to slurm.conf, and no longer to that file.
constexpr bool includes_beside_slurm_conf = SLURMGATE_SINCE(23, 2);
/// slurmdbd refuses an association whose list names a QOS that is not yet committed.
constexpr bool checks_qos_lists = SLURMGATE_SINCE(23, 2);
/// `gres/gpu`, where it was `gres:gpu`.
constexpr bool writes_gres_with_slash = SLURMGATE_SINCE(23, 11);
/// slurmctld starts afresh on a reconfigure.
constexpr bool reconfigure_restarts = SLURMGATE_SINCE(23, 11);
/// `--cpu-freq` with a single frequency also asks for the governor UserSpace.
constexpr bool names_governor_of_one_frequency = SLURMGATE_SINCE(23, 11);
/// When an account moves, slurmctld is told its sub-accounts' old place last, and keeps that.
constexpr bool misplaces_moved_accounts = SLURMGATE_SINCE(23, 11) && !SLURMGATE_SINCE(25, 11);
/// `%b` in the name of an output file.
constexpr bool expands_task_modulo = SLURMGATE_SINCE(24, 5);
constexpr bool updates_mcs_label = SLURMGATE_SINCE(25, 5);
/// After the hook, a new QOS, account or partition may also give a job another time limit.
constexpr bool rerouting_resets_time = SLURMGATE_SINCE(25, 5);
/// A partition's `ExclusiveTopo` implies whole nodes, and rules out `ExclusiveUser`.
constexpr bool has_one_kind_of_exclusive = SLURMGATE_SINCE(26, 5);

}  // namespace slurmgate::release
