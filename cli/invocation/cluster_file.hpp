// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/invocation/command.hpp"
#include "common/policy/cluster_description.hpp"

namespace slurmgate {

/// `--cluster FILE`, for the subcommands that need no cluster.
Parameter cluster_parameter();

/// The file that `--cluster` names, or an empty description. The error is the exit code to return.
tl::expected<ClusterDescription, Exit> read_cluster_file(Invocation& invocation,
                                                         const TimeZone& zone);

/// Gives the user this machine's groups, unless they or the description have some.
void add_local_groups(UserDescription& user, const ClusterDescription& cluster);

}  // namespace slurmgate
