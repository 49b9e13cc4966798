// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/client/options.hpp"
#include "common/client/submission.hpp"

namespace slurmgate {

/// The job, or one component of it, that a client makes of its options.
Result<Job> build_component(Client client, GivenOptions options, const ClientCall& call,
                            Messages& notes);

}  // namespace slurmgate
