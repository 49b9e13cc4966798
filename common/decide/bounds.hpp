// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/decide/evaluation.hpp"

// Slurm chooses a job's partition, its nodes and how many. The rules judge the least that it could
// give, and the request is then bounded, so that no other choice breaks a rule or a limit.
namespace slurmgate {

/// To the rules, the limits and the prices, of the placements that Slurm could choose.
enum class Outcomes { alike, may_differ };

/// Runs the rules and the limits on the job as it stands in the evaluation.
using JudgeOnce = std::function<void(Evaluation&)>;

/// Whether any rule, limit or price of the policy depends on what Slurm allocates.
bool size_matters(const Policy& policy);

/// Judges the job, and bounds it by its range of nodes, its excluded nodes, its partitions and its
/// distribution. It is refused if no placement passes, or if one that fails cannot be ruled out.
Outcomes judge_and_bound(Evaluation& evaluation, const JudgeOnce& judge_once);

}  // namespace slurmgate
