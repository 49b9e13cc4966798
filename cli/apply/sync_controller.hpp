// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/accounting/reconciler.hpp"

namespace slurmgate {

/// Waits until slurmctld's copy of the database agrees with it, and sends again what went astray.
/// Returns what still differs then.
Result<Changes> sync_controller(Reconciler& database);

}  // namespace slurmgate
