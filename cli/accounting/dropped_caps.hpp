// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/history.hpp"
#include "common/policy/site_index.hpp"

// A cap that is taken out of the policy is lifted. One that the policy never gave stays, since the
// site may have set it with sacctmgr.
namespace slurmgate {

/// Adds to `wanted` the lifting of those `earlier` caps that it lacks and that `actual` still has.
void lift_dropped_caps(const SiteIndex& index, const GivenCaps& earlier, const Records& actual,
                       Records& wanted);

/// The caps in `wanted` that `apply` would not lift unless it remembered them.
GivenCaps caps_given_by(const SiteIndex& index, const Records& wanted);

/// Those of `caps` that the records have, with that value.
GivenCaps caps_held_by(const Records& records, GivenCaps caps);

}  // namespace slurmgate
