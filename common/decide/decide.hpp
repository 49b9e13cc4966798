// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/job/facts.hpp"
#include "common/job/job.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/refusal.hpp"

namespace slurmgate {

struct Field;
struct Rule;

/// Whether rules with `mode: audit` take part: they do to learn what would happen, and never in a
/// decision that is carried out.
enum class Audited { run, skip };

/// A rule's edit of a field or, with no field, its warning.
struct RuleEffect {
    const Rule* rule = nullptr;
    const Field* field = nullptr;
};

struct Decision {
    std::optional<Refusal> refusal;
    /// The job as it is to be. After a refusal, as far as the rules got.
    Job job;
    /// For the user, one line each: warnings, and typed values that were overridden.
    Messages warnings;
    /// For the admin, one line each: where and why the policy failed.
    Messages faults;
    /// What the job, or the update, newly commits of banks and budgets.
    Charges charges;
    std::vector<RuleEffect> effects;
    /// Those that lifted a rule for the job, or gave it its QOS.
    std::vector<const PolicyException*> exceptions;
    /// An audited rule was skipped, so `Audited::run` may decide otherwise.
    bool skipped_audited = false;
};

class Trace;

/// Judges a submission. Pure: all it knows comes from its arguments.
Decision decide(const Policy& policy, const Job& request, Facts& facts, Trace* trace = nullptr,
                Audited audited = Audited::run);

/// Judges an update. `Decision::job` differs from `update.updated` in the edits to make.
Decision decide(const Policy& policy, const Update& update, Facts& facts, Trace* trace = nullptr,
                Audited audited = Audited::run);

/// Whether `settings.exempt` names the caller. May throw FactPending.
bool is_exempt(const Policy& policy, Facts& facts);

/// Whether an update changes anything that a policy can see; hold and release do not.
bool is_visible(const Update& update);

}  // namespace slurmgate
