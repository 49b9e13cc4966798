// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "common/base/result.hpp"
#include "common/base/slurm_releases.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// The words of a command line, with a shell's quotes and backslashes but no expansion. A `#`
/// that starts a word starts a comment.
Result<Arguments> split_words(std::string_view line);

/// The words after `#SBATCH`. There a backslash also escapes in quotes, and any bare `#` starts a
/// comment.
Result<Arguments> split_directive(std::string_view line, SlurmRelease release = newest_release);

}  // namespace slurmgate
