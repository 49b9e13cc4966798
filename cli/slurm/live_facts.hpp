// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/base/result.hpp"
#include "common/job/facts.hpp"

namespace slurmgate {

/// What the plugin would know about a job of `user`, asked of slurmctld by RPC; it needs no
/// privilege. `groups`, when given, replaces the directory's, and the user need not exist then.
/// Fails if the controller does not answer. A fact that `PrivateData` hides from the caller throws
/// `FactUnavailable` when it is read.
Result<std::unique_ptr<Facts>> live_facts(const std::string& user,
                                          const std::optional<Names>& groups);

}  // namespace slurmgate
