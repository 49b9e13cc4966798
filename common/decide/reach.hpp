// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/decide/placement_judge.hpp"

// Goes through the placements that Slurm could choose for a job, and finds those that pass.
namespace slurmgate {

/// How far the job may go on one kind of node.
struct Reach {
    const PartitionFacts* partition = nullptr;
    const NodeGroup* group = nullptr;
    Count available = 0;
    Count least = 0;
    Count most = 0;
    /// The fewest and the most nodes that pass; 0 if none do.
    Count fewest_allowed = 0;
    Count allowed = 0;
    /// Why the next count does not. None if the job would only be routed elsewhere.
    std::optional<Refusal> refusal;
    /// Why the count before the fewest does not.
    std::optional<Refusal> refusal_below;

    bool is_bounded() const { return allowed < most || fewest_allowed > least; }
};

/// One for each kind of node that the evaluation's job could get in each of its partitions.
std::vector<Reach> survey(Evaluation& evaluation, PlacementJudge& judge);

/// Whether the job would pass on such nodes if Slurm made its other choices well.
bool could_pass(const Reach& reach, Evaluation& evaluation, PlacementJudge& judge);

/// The placements that Slurm could choose on an idle cluster.
std::vector<Placement> first_choices(Evaluation& evaluation);

}  // namespace slurmgate
