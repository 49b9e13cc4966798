// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>

#include "common/decide/refusal.hpp"
#include "common/facts/facts.hpp"
#include "common/job/job.hpp"
#include "common/policy/policy.hpp"

namespace slurmgate {

struct Decision {
    std::optional<Refusal> refusal;
    /// The job as it is to be. After a refusal, as far as the rules got.
    Job job;
    /// For the user, one line each: warnings, and typed values that were overridden.
    Names warnings;
    /// For the admin, one line each: where and why the policy failed.
    Names faults;
    /// What the job, or the update, newly commits of banks and budgets.
    Charges charges;
};

class Trace;

/// Judges a submission. Pure: all it knows comes from its arguments.
Decision decide(const Policy& policy, const Job& request, Facts& facts, Trace* trace = nullptr);

/// Judges an update. `Decision::job` differs from `update.updated` in the edits to make.
Decision decide(const Policy& policy, const Update& update, Facts& facts, Trace* trace = nullptr);

/// Whether `settings.exempt` names the caller. May throw FactPending.
bool is_exempt(const Policy& policy, Facts& facts);

/// Whether an update changes anything that a policy can see; hold and release do not.
bool is_visible(const Update& update);

}  // namespace slurmgate
