// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// Fails if the plugin would refuse one of these paths, because others than root and slurm.conf's
/// SlurmUser could replace it.
Result<> check_trusted_by_controller(const Names& paths);

/// The same for the files of the policy at `path`, if that is the installed one. A draft may lie
/// anywhere.
Result<> check_trusted_if_installed(const std::string& path, const Names& files);

}  // namespace slurmgate
