// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>

#include "common/base/files.hpp"

namespace slurmgate {

/// Replaces a file that the user named, with the mode that their shell would give a new one.
inline Result<> write_output_file(const std::string& path, std::string_view content) {
    const mode_t mask = umask(0);
    umask(mask);
    return replace_file(path, content, 0666 & ~mask);
}

}  // namespace slurmgate
