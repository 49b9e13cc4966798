// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace slurmgate {

struct Appended {
    /// Whole lines that reached the file.
    std::size_t lines = 0;
    /// Why the others did not.
    std::string error;
};

/// Adds whole lines to a file that is not world-readable. It is opened anew each time, so any way
/// of rotating it works. Blocks for as long as the disk does.
Appended append_lines(const std::string& path, std::string_view lines);

}  // namespace slurmgate
