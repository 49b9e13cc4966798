// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/text.hpp"

namespace slurmgate {

/// A command for a person to read or paste: one line, which a shell splits into these same words.
std::string shell_line(const Arguments& words);

}  // namespace slurmgate
