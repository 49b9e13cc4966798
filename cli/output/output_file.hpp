// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "common/base/files.hpp"

namespace slurmgate {

/// Whether the path is free or a regular file. Root would otherwise replace /dev/null, or the link
/// /dev/stdout, with a file.
inline bool is_free_or_regular(const std::string& path) {
    std::error_code unknown;
    const auto status = std::filesystem::symlink_status(path, unknown);
    return !exists(status) || is_regular_file(status);
}

/// Replaces a file that the user named, with the mode that their shell would give a new one.
inline Result<> write_output_file(const std::string& path, std::string_view content) {
    return replace_file(path, content, usual_file_mode());
}

}  // namespace slurmgate
