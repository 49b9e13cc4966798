// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "common/base/slurm_releases.hpp"
#include "common/job/job.hpp"
#include "common/job/pbs_settings.hpp"
#include "common/pbs/overrides.hpp"

namespace slurmgate::pbs {

/// What the controller gets of a call of sbatch, beside the request's fields.
struct SbatchCall {
    std::string_view script;
    /// sbatch's words, joined by spaces.
    std::string_view command_line;
    Environment environment;
    SlurmRelease release;
};

/// Gives `job` what the script's `#PBS` lines mean, and sets `job.pbs`, unless it is no PBS job.
/// The result is the same whether or not sbatch has translated the lines before.
void translate(const SbatchCall& call, const PbsSettings& settings, Job& job);

}  // namespace slurmgate::pbs
