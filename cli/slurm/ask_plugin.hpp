// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/directory.hpp"
#include "common/base/json.hpp"

namespace slurmgate {

/// Sends one of the queries in `common/explain/query.hpp` to the controller's plugin, and gives its
/// reply. Slurm lets only root ask in another user's name.
Result<Json> ask_plugin(const Json& question, const UnixUser& user);
/// In this process's own name.
Result<Json> ask_plugin(const Json& question);

}  // namespace slurmgate
