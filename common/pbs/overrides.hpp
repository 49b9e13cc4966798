// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/base/text.hpp"

namespace slurmgate::pbs {

/// The sbatch options that override a `#PBS` line, by long name.
using Overrides = std::map<std::string, std::string, std::less<>>;

/// Finds the overrides among sbatch's arguments. Unlike `take_options` it is safe in slurmctld, and
/// passes over what it does not know: Slurm sends the command line without its quotes.
Overrides find_overrides(const Arguments& words);

/// A variable of the submitter's, or null.
using Environment = std::function<const char*(std::string_view name)>;

/// Adds the overrides that `SBATCH_*` variables give, unless they are there already.
void add_variables(const Environment& environment, Overrides& overrides);

}  // namespace slurmgate::pbs
