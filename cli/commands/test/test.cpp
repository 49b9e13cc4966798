// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/test/test.hpp"

#include "cli/commands/test/runner.hpp"
#include "cli/invocation/cluster_file.hpp"

namespace slurmgate {
namespace {

Result<Exit> test_policy(Invocation& invocation) {
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    const auto cluster = read_cluster_file(invocation, (*policy)->settings.timezone);
    if (!cluster) return cluster.error();
    return run_policy_tests(**policy, *cluster, invocation) ? Exit::fine : Exit::finding;
}

}  // namespace

Command test_command() {
    return {.name = "test",
            .help = "Run the policy's tests, and show the rules that none reached",
            .parameters = {cluster_parameter()},
            .run = test_policy};
}

}  // namespace slurmgate
