// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/files.hpp"

namespace slurmgate {

/// Like `open`, but the only symbolic links that it follows are root's and this process's user's.
/// The error does not name `path`.
Result<Descriptor> open_through_trusted_links(const std::string& path, int flags, mode_t mode = 0);

}  // namespace slurmgate
