// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

// Options that Slurm packs into numbers. Each function takes what a user may type and gives the
// one spelling that the plugin makes of those numbers.
namespace slurmgate::spelling {

/// `block:cyclic`, `plane=4`, `cyclic,nopack`.
Result<std::string> distribution(std::string_view text);
/// `high`, `1200000-2400000:ondemand`, `performance`.
Result<std::string> cpu_freq(std::string_view text);
/// `USR1@60`, `RB:TERM@300`.
Result<std::string> signal(std::string_view text);
/// `20@5`: a margin in per cent, and a delay in minutes.
Result<std::string> mem_update(std::string_view text);
/// `verbose,cores`, `map_cpu:0,1`.
Result<std::string> cpu_bind(std::string_view text);
/// `prefer,local`, `mask_mem:0x1,0x2`.
Result<std::string> mem_bind(std::string_view text);
/// `append` or `truncate`.
Result<std::string> open_mode(std::string_view text);
Result<Names> profile(std::string_view text);
Result<Names> gres_flags(std::string_view text);

/// `USR1`, or the number if it has no name.
std::string signal_name(int number);
/// 0 if there is no such signal.
int signal_number(std::string_view name);

}  // namespace slurmgate::spelling
