// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "job_submit/controller/facts.hpp"
#include "job_submit/slow_replies.hpp"

namespace slurmgate {

/// One line of JSON, with as much as Slurm would let the caller know. `owner` is the caller, or
/// whom root asks for. Call it only inside a hook.
std::string answer_query(const Json& query, const std::shared_ptr<const Policy>& policy,
                         uid_t owner, uid_t caller, controller::Caches& caches,
                         SlowReplies& slow_replies);

}  // namespace slurmgate
