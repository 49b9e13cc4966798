// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/explain/plugin_counts.hpp"
#include "common/job/usage.hpp"
#include "common/load/load_status.hpp"

namespace slurmgate {

struct PluginStatus {
    LoadStatus load;
    PluginCounts counts;
    Settlement settlement;
    /// That of the totals which it has.
    std::int64_t totals_serial = 0;
};

/// Asks the controller's plugin, which tells only root and SlurmUser.
Result<PluginStatus> ask_for_status();

/// The digest that the plugin gives the policy at this path; "" if the policy is not valid.
std::string digest_of_policy(const std::string& path);

}  // namespace slurmgate
