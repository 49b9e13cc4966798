// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/json.hpp"
#include "common/decide/decide.hpp"

namespace slurmgate {

/// What PrivateData keeps from the one who asks.
struct Secrets {
    /// The partitions that are closed to them.
    bool partitions = false;
    /// How busy a partition is, which its rank may tell.
    bool load = false;
};

/// A submission's decision with its reasons.
struct Explanation {
    bool is_refused = false;
    std::string text;
    /// The members of `explain --json`.
    Json members;
};

/// Judges each component in turn, as the plugin would. There must be at least one.
Explanation explain(const Policy& policy, const std::vector<Job>& components, Facts& facts,
                    Secrets secrets = {});

}  // namespace slurmgate
