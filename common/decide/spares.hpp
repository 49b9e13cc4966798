// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <memory>

#include "common/job/job.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

/// The request with the nodes of its `--benchmark-spares` added, or null if it asks for none.
Result<std::unique_ptr<Job>> with_spares(const Job& request, const Policy& policy);

/// How many of such a job's nodes are spares.
Count added_spares(const Job& job);

}  // namespace slurmgate
