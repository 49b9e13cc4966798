// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/job/placements.hpp"

// What Slurm allocates to a job under one placement.
namespace slurmgate {

/// Of a whole job, or of one of its nodes.
struct Amounts {
    /// What Slurm calls CPUs.
    Count cores = 0;
    Size memory;
    /// One entry for each name and type. The type is "" where it is unknown or the nodes have none.
    GresList gres;

    bool operator==(const Amounts&) const = default;
};

struct JobSize {
    Count nodes = 1;
    Amounts total;
    /// On the node that gets the most.
    Amounts per_node;
    /// The most of a node's cores or memory that the job keeps from others, from 0 to 1.
    double node_share = 0;
    /// See `in_nodes`.
    double node_equivalents = 0;

    bool operator==(const JobSize&) const = default;
};

/// The largest of the shares that `total` is of the cores, memory and GPUs of these nodes, times
/// their number. A null group stands for nodes of unknown size, which count as whole.
double in_nodes(const Amounts& total, const std::map<const NodeGroup*, Count>& nodes);

JobSize size_under(const Placement& placement, const Placements& placements);

/// The types of the GPUs that the job gets under that placement, or that it may get if it names
/// none.
Names gpu_types_under(const Placement& placement, const Placements& placements);

}  // namespace slurmgate
