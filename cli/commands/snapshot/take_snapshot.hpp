// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/json.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

struct ClusterFile {
    /// The sections of a cluster file.
    Json sections = Json::object();
    /// What the caller was not allowed to see.
    Messages gaps;
};

/// Asks slurmctld alone, and needs no privilege.
Result<ClusterFile> take_snapshot();

}  // namespace slurmgate
