// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/text.hpp"

// SPANK does not show Slurm's own options, so they are read from this process's command line.
namespace slurmgate::benchmark {

Arguments own_command_line();

/// `shortest` is as far as Slurm lets `flag` be abbreviated. The last `command_words` words are the
/// user's command.
bool has_slurm_flag(std::string_view flag, std::string_view shortest, std::size_t command_words);

/// Gets an option's value. Returns the new one, or nothing to remove the option.
using OptionEdit = std::function<std::optional<std::string>(const std::string&)>;
/// Edits each use of one of srun's options. `letter` is its short form, as in `-x`, or empty.
void edit_option(Arguments& words, const std::string& letter, const std::string& name,
                 const OptionEdit& edit);

}  // namespace slurmgate::benchmark
