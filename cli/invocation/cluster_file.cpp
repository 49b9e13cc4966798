// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/invocation/cluster_file.hpp"

#include "common/base/directory.hpp"
#include "common/load/read_cluster.hpp"
#include "common/load/sources.hpp"

namespace slurmgate {

Parameter cluster_parameter() {
    return {Parameter::Kind::option, "--cluster", "Take the cluster's facts from this file",
            "FILE"};
}

tl::expected<ClusterDescription, Exit> read_cluster_file(Invocation& invocation,
                                                         const TimeZone& zone) {
    const auto path = invocation.value("--cluster");
    if (!path) return ClusterDescription();
    const auto bytes = DiskSources().read(*path);
    if (!bytes) return tl::make_unexpected(invocation.fail(Exit::could_not_run, bytes.error()));
    Diagnostics diagnostics;
    const auto file = yaml::decode(*path, *bytes, diagnostics);
    const auto root = file ? yaml::read(file, diagnostics) : std::nullopt;
    auto cluster = root ? read_cluster(*root, zone, diagnostics) : ClusterDescription();
    invocation.report(diagnostics);
    if (!diagnostics.has_errors()) return cluster;
    return tl::make_unexpected(
        invocation.fail(Exit::could_not_run, fmt::format("{} does not describe a cluster", *path)));
}

void add_local_groups(UserDescription& user, const ClusterDescription& cluster) {
    const UserDescription* described = find_named(cluster.users, user.name);
    if (user.groups || (described != nullptr && described->groups)) return;
    if (const auto local = find_user(user.name); local && *local)
        user.groups = groups_of(**local).value_or(Names());
}

}  // namespace slurmgate
