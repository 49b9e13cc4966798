// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/policy/cluster_description.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate {

/// A name alone, or a map. `name` is the default for the map's.
UserDescription read_user(const yaml::Node& node, const std::string& name,
                          Diagnostics& diagnostics);
ClusterDescription read_cluster(const yaml::Node& node, const TimeZone& zone,
                                Diagnostics& diagnostics);
/// One of several, which share the limit on nodes.
ClusterDescription read_cluster(const yaml::Node& node, const TimeZone& zone,
                                std::size_t& nodes_so_far, Diagnostics& diagnostics);

}  // namespace slurmgate
