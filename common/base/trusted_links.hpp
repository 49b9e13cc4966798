// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// As many as Linux follows in one path.
constexpr int max_links = 40;

/// Puts the steps of `path` on a stack whose top is taken first. The root is the step "/".
void push_steps(Strings& steps, const std::string& path);

/// Like `open`, but the only symbolic links that it follows are root's and this process's user's.
/// The error does not name `path`.
Result<Descriptor> open_through_trusted_links(const std::string& path, int flags, mode_t mode = 0);

}  // namespace slurmgate
