// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/slurm_releases.hpp"
#include "common/base/text.hpp"

// Which options sbatch, salloc and srun take from Slurm 22.05 to 26.05, whatever they mean.
namespace slurmgate {

enum class Client { sbatch, salloc, srun };

/// One use of an option.
struct GivenOption {
    /// The long name, in full.
    std::string name;
    std::string value;
    /// The variable that it came from, or "" if it was typed.
    std::string variable;

    /// For messages: `--time` or `SBATCH_TIMELIMIT`.
    std::string origin() const { return variable.empty() ? "--" + name : variable; }
};

/// Later ones override earlier ones.
using GivenOptions = std::vector<GivenOption>;

/// Reads the options at the front of `words`, and leaves `words` at the first other word.
Result<GivenOptions> take_options(Client client, SlurmRelease release,
                                  std::span<const std::string>& words);

GivenOptions options_in_environment(Client client, SlurmRelease release,
                                    const std::map<std::string, std::string>& environment);

/// The long name of each option that the client takes.
Names option_names(Client client);

/// The SPANK plugin, other than ours, that adds this option, or "".
std::string_view spank_plugin_of(std::string_view name);

/// Whether the next component of a heterogeneous job starts with this option.
bool is_inherited(std::string_view name);

/// The use that counts, or null.
const GivenOption* last_use(const GivenOptions& options, std::string_view name);

}  // namespace slurmgate
