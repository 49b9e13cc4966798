// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string_view>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

constexpr std::size_t max_hostlist_size = 262'144;

/// The distinct names, sorted, in one of Slurm's host lists, such as `n[01-04,7],gpu[1-2]a`.
/// libslurm can do this too, but the engine must not depend on it.
Result<Names> expand_hostlist(std::string_view list);

}  // namespace slurmgate
