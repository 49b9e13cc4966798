// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/policy/cluster_description.hpp"
#include "common/yaml/node.hpp"

namespace slurmgate {

/// `node` is a name alone, or a map. `name` is used if the map has none.
UserDescription read_user(const yaml::Node& node, const std::string& name,
                          Diagnostics& diagnostics);
ClusterDescription read_cluster(const yaml::Node& node, const TimeZone& zone,
                                Diagnostics& diagnostics);
/// For several clusters that share one limit on nodes, counted in `nodes_so_far`.
ClusterDescription read_cluster(const yaml::Node& node, const TimeZone& zone,
                                std::size_t& nodes_so_far, Diagnostics& diagnostics);

}  // namespace slurmgate
