// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/files.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// As many as Linux follows in one path.
constexpr int max_links = 40;

/// Pushes the components of `path` on a stack, with the first on top. The root is the component
/// "/".
void push_steps(Strings& steps, const std::string& path);

/// Like `open`, but follows only the symbolic links that root or this process's user owns. The
/// error does not name `path`.
Result<Descriptor> open_through_trusted_links(const std::string& path, int flags, mode_t mode = 0);

}  // namespace slurmgate
