// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>

#include "common/decide/evaluation.hpp"

// What the judging of a submission and of an update have in common.
namespace slurmgate {

/// Lower-cases the account and the QOS, and lists each QOS and partition once.
Job normalised(Job job);

/// Runs the rules and, if asked to, the limits. A failure of the policy is noted in `faults` and
/// then goes as `on_error` says.
void judge(Evaluation& evaluation, bool with_limits, Messages& faults);

/// Completes the decision on whose job the evaluation worked, with a word on each value that was
/// typed and then overridden.
void conclude(Evaluation& evaluation, Decision& decision);

/// Unless the caller is exempt, the decision of `body`; a fact that is on its way makes it a
/// refusal that asks to try again.
Decision unless_exempt(const Policy& policy, const Job& untouched, Facts& facts, Trace* trace,
                       const std::function<Decision()>& body);

}  // namespace slurmgate
