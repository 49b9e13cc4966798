// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/request/client_options.hpp"
#include "common/request/submission.hpp"

namespace slurmgate {

/// The job, or one component of it, that a client makes of its options.
Result<Job> build_component(Client client, GivenOptions options, const ClientCall& call,
                            Names& notes);

}  // namespace slurmgate
