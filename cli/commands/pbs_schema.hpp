// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/json.hpp"

namespace slurmgate {

/// The JSON Schema of `settings.pbs`.
Json pbs_schema();

}  // namespace slurmgate
