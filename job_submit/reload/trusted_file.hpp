// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>

#include "common/base/result.hpp"

// Files that only root and SlurmUser can have written.
namespace slurmgate {

/// A text that changes with the file or with the result of `check_trusted`.
std::string fingerprint_of(const std::string& path, uid_t slurm_user);
bool changed_within(const std::string& path, std::chrono::milliseconds span);
Result<std::string> read_trusted(const std::string& path, uid_t slurm_user, std::size_t limit);

}  // namespace slurmgate
