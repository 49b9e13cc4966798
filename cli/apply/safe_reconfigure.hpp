// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "cli/plan/plan.hpp"

namespace slurmgate {

constexpr mode_t generated_conf_mode = 0644;

/// Has slurmctld read the plan's slurmgate.conf, which is in place, and keeps what was changed by
/// hand. If slurmctld refuses the file, the previous one is put back.
Result<> safe_reconfigure(Plan& plan);

}  // namespace slurmgate
