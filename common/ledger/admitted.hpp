// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/json.hpp"
#include "common/job/usage.hpp"

namespace slurmgate {

/// What the plugin saves of the jobs that it has admitted since the last totals.
struct Admitted {
    /// When it admitted the last of them.
    Instant until;
    Charges charges;

    Json to_json() const;
    /// Empty for null.
    static Admitted from_json(const Json& json);
};

}  // namespace slurmgate
