// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/decide/evaluation.hpp"

// What the policy's `exceptions` change for one job.
namespace slurmgate {

/// Whether an exception lifts the rule for the job's owner. The evaluation then notes it.
bool is_lifted(const Rule& rule, Evaluation& evaluation);

/// Refuses a QOS that Slurm still grants, although the exception that gave it is over.
std::optional<Refusal> check_granted_qos(Evaluation& evaluation);

}  // namespace slurmgate
