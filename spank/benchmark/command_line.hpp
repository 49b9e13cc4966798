// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string_view>

#include "common/base/text.hpp"

// SPANK does not show Slurm's own options, so they are read from this process's command line.
namespace slurmgate::benchmark {

Arguments own_command_line();

/// `shortest` is as far as Slurm lets `flag` be abbreviated. The last `command_words` words are the
/// user's command.
bool has_slurm_flag(std::string_view flag, std::string_view shortest, std::size_t command_words);

}  // namespace slurmgate::benchmark
