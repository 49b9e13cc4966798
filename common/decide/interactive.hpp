// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/decide/evaluation.hpp"

// srun starts its step, and salloc sets its variables, from the options that the user typed. They
// learn of few of the edits that the controller makes to their request.
namespace slurmgate {

/// Makes the edits of a job from srun or salloc fit the client, or else says what to type.
std::optional<Refusal> check_client_follows(Evaluation& evaluation);

/// The same for the edits that an update calls for, while the client waits for its allocation.
std::optional<Refusal> check_waiting_client_follows(const Job& updated, const Job& granted,
                                                    Facts& facts);

}  // namespace slurmgate
