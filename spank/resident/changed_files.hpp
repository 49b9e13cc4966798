// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <set>
#include <string>

#include "common/base/result.hpp"

namespace slurmgate::benchmark {

/// Copies what is in `directory`/out to `target`. `copied` has a mark for each file as it was when
/// last copied, and such a file is passed over. A kill leaves each earlier copy whole. It goes on
/// after a failure, and returns the first.
Result<> copy_changed_files(const std::string& directory, const std::string& target,
                            std::set<std::string>& copied);

}  // namespace slurmgate::benchmark
