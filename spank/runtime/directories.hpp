// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/result.hpp"

namespace slurmgate::benchmark {

/// Succeeds also if it is there already, but only if it is private.
Result<> make_private_directory(const std::string& path);
/// Also removes read-only directories.
void remove_tree(const std::string& path);

}  // namespace slurmgate::benchmark
