// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "common/base/text.hpp"
#include "common/base/units.hpp"

// Slurm's `--constraint` expressions.
namespace slurmgate {

/// Whether a node with these features could be part of the job. With counts or `[...]`, which
/// speak of several nodes at once, the answer is always yes.
bool could_satisfy(const Names& features, std::string_view constraint);

struct FeatureCount {
    std::string feature;
    Count nodes = 0;
};

/// The terms such as `a*2`.
std::vector<FeatureCount> feature_counts(std::string_view constraint);

/// The nodes that `a*2` or `[a*2&b*1]` calls for, or 0.
Count nodes_in_constraint(std::string_view constraint);

/// `constraint` and also `more`, with parentheses where `|` needs them.
std::string with_constraint(const std::string& constraint, const std::string& more);

}  // namespace slurmgate
