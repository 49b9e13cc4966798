// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "spank/stage/resident_step.hpp"

namespace slurmgate::benchmark {

/// What the ranks' stacks say of work that makes no progress.
struct Hang {
    /// Names the odd rank, its node and its function, as far as they are known.
    std::string summary;
    /// Ranks with equal stacks, the smallest group first: `ranks`, `node_list`, `stack` and
    /// `waits`.
    Json groups = Json::array();
    /// A line for each of the first of those.
    Messages lines;
    /// The node of the odd rank, or those that do not answer.
    NodeFaults suspects;
    /// Why stacks are missing, or "".
    std::string problem;

    Json to_json() const;
};

/// Takes the residents' stacks. Nothing if the ranks are at work: one enters or leaves a call that
/// waits, all wait for their GPUs, or none waits for others and some compute.
std::optional<Hang> find_hang(const Replies& stacks);

}  // namespace slurmgate::benchmark
