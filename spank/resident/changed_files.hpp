// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <ctime>
#include <string>

#include "common/base/result.hpp"

namespace slurmgate::benchmark {

/// Copies what is in `directory`/out to `target`, if it has changed since then or is missing there.
/// A kill leaves each earlier copy whole. It goes on after a failure, and returns the first.
Result<> copy_changed_files(const std::string& directory, const std::string& target,
                            timespec since);

}  // namespace slurmgate::benchmark
