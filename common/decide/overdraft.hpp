// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/decide/evaluation.hpp"

// A job that moves to the QOS of an overdraft meets the rules again, as if it had asked for that
// QOS.
namespace slurmgate {

/// Replaces the refusal of an evaluation that has an `overdraft_move`. `request` is its job before
/// the rules.
void judge_in_overdraft(Evaluation& evaluation, const Job& request,
                        const std::function<void(Evaluation&)>& judge_once);

/// If not, a job fares alike under each QOS.
bool has_rules_on_qos(const Policy& policy);

/// For a job in the queue, whose owner `facts` describe: the job under that QOS, in the partitions
/// that the rules give it there. Fails if they could refuse it there, would change more of it, or
/// send it where it cannot run.
Result<Job> moved_to_overdraft(const Policy& policy, const Job& queued, const std::string& qos,
                               Facts& facts);

}  // namespace slurmgate
