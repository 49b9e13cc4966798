// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/invocation/command.hpp"
#include "common/policy/cluster_description.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// Runs the policy's `tests`, reports them and the rules that none reached, and returns whether all
/// passed.
bool run_policy_tests(const Policy& policy, const ClusterDescription& cluster,
                      Invocation& invocation);

}  // namespace slurmgate
