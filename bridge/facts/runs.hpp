// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <slurm/slurm.h>

#include "common/job/facts.hpp"
#include "common/ledger/ledger.hpp"

// Slurm's records of jobs that have started, as the ledger's runs.
namespace slurmgate::bridge {

RunKey key_of(const slurm_job_info_t& info);
bool has_ended(const slurm_job_info_t& info);
bool is_pending(const slurm_job_info_t& info);

/// As sacct spells it.
std::string state_name(std::uint32_t state);

/// Adds one allocated TRES, such as `cpu` or `gres/gpu:h200`. Memory is in MiB.
void add_tres(std::string_view name, Count count, Run& run);
/// Works out what follows from the TRES, the times and the host list.
void finish_run(SettledRun& settled, std::string_view nodes, const Layout* layout);

/// The run of a job that has started, as far as it has got. It has no user, lineage or cost.
SettledRun run_so_far(const slurm_job_info_t& info, const Layout* layout, Instant now);

}  // namespace slurmgate::bridge
