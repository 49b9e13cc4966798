// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

// Host lists, read and written by Slurm's own code.
namespace slurmgate::bridge {

/// In the order of the list, which for a job is the order of its ranks.
Result<Names> expand_hostlist(const std::string& list);

/// Sorted as Slurm sorts them, with each name once: `n[9-10]`.
std::string fold_hostlist(const Names& names);

}  // namespace slurmgate::bridge
