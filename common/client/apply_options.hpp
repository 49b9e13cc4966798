// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/client/options.hpp"
#include "common/client/submission.hpp"

namespace slurmgate {

/// Sets the members of `job` that the options name. The failure names the option.
Result<> apply_options(const GivenOptions& options, const ClientCall& call, Job& job);

}  // namespace slurmgate
