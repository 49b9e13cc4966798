// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/history.hpp"
#include "common/policy/site.hpp"

// A cap that is taken out of the policy is lifted. One that the policy never gave stays, since the
// site may have set it with sacctmgr.
namespace slurmgate {

/// The caps that `wanted` gives. Adds to it the lifting of the `earlier` ones that it lacks.
GivenCaps lift_dropped_caps(const Site& site, const GivenCaps& earlier, Records& wanted);

/// Those of `earlier` that stay in the database because `wanted` says nothing of them, as on a
/// record that the policy lacks for a while.
GivenCaps untouched_caps(GivenCaps earlier, const Records& wanted, const Records& actual);

}  // namespace slurmgate
