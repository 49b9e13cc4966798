// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

// The directives of a batch script. Runs in slurmctld on any user's text, so it is linear in the
// script and keeps a bounded part of it.
namespace slurmgate::pbs {

/// The plugin sets it in a PBS job's environment, to ask the node for $PBS_NODEFILE.
constexpr const char* marker_variable = "SLURMGATE_PBS";

/// One option of a `#PBS` line. A `-l` list gives one for each resource, named `walltime` and the
/// like, in lower case; the others are named `-N` and the like.
struct Directive {
    std::string name;
    std::string value;
};

/// From `NAME=VALUE` or `NAME`.
Directive to_directive(std::string_view resource);

struct Script {
    std::vector<Directive> directives;
    /// The words of the `#SBATCH` lines.
    Arguments sbatch_words;
    /// Why the `#PBS` lines cannot be read, or "".
    std::string error;
    /// sbatch would exit with an error on one of the lines, or make nonsense of it.
    bool stops_sbatch = false;

    /// The value of the last directive of that name, or null.
    const std::string* find(std::string_view name) const;
    /// The directives that sbatch translates and slurmgate does not.
    Names left_to_sbatch() const;
};

Script read_script(std::string_view text);

/// A user's text for a message: short and printable.
std::string excerpt(std::string_view text);

/// The `-l` resources that sbatch translates and the policy does not.
inline constexpr std::string_view resources_left_to_sbatch =
    "accelerator,naccelerators,nice,proc,mppdepth,mppnodes,mppnppn,mppwidth";

}  // namespace slurmgate::pbs
