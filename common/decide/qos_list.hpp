// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/decide/evaluation.hpp"

namespace slurmgate {

/// Whether the job names several QOS, and this Slurm may start it under any of them.
bool has_qos_list(Evaluation& evaluation);

/// Runs `judge_one` on the job under each of its QOS in turn, so that no rule or limit sees a list.
/// The job keeps the QOS under which it is accepted, as far as one request can hold the outcomes.
/// It is refused if none is left.
void judge_under_each_qos(Evaluation& evaluation,
                          const std::function<void(Evaluation&)>& judge_one);

}  // namespace slurmgate
