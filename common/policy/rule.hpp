// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "common/base/diagnostic.hpp"
#include "common/expr/expression.hpp"
#include "common/job/fields.hpp"
#include "common/policy/condition_summary.hpp"
#include "common/policy/refusal.hpp"

namespace slurmgate {

/// The actions that edit a job, in the order in which they run.
enum class Action { fill, set, add, unset };

struct RuleEdit {
    Action action = Action::set;
    const Field* field = nullptr;
    /// Of the kind that the field accepts. `unset` has none.
    std::optional<expr::Expression> value;
    /// Of the value.
    Place place;
};

struct Loop {
    std::size_t slot = 0;
    expr::Expression list;
};

/// Picks the job's partitions, of those that fit it.
struct Match {
    struct Requirement {
        expr::Expression holds;
        /// Why a partition that fails it is no use.
        expr::Expression reason;
    };

    /// Over `cluster.partitions`.
    Loop candidates;
    std::vector<Requirement> requirements;
    /// The highest wins; a later one settles ties.
    std::vector<expr::Expression> rank;
    std::size_t keep = 1;
};

struct Rule {
    // What each run of the rules reads stands first, in few cache lines.
    bool on_submit = true;
    bool on_update = true;
    /// It only logs what it would do.
    bool audit = false;
    bool accept = false;
    Cause cause = Cause::policy;
    std::vector<Loop> loops;
    std::vector<std::size_t> let_slots;
    std::vector<expr::Expression> when;
    std::optional<expr::Expression> reject;
    std::vector<RuleEdit> edits;
    std::vector<expr::Expression> warnings;
    std::vector<Rule> rules;
    std::vector<Rule> first;
    std::optional<Match> match;

    /// A nested rule with no name of its own has its parent's.
    std::string name;
    /// Tells unnamed rules apart: `route/2`.
    std::string label;
    Place place;
    ConditionSummary summary;
    /// All that decides whether and how it refuses, the conditions around it included.
    FieldSet reads;
};

struct Rulebook {
    std::vector<Rule> rules;
    std::size_t slot_count = 0;
    /// The policy's own `let` names, which follow every edit of the job.
    std::vector<std::size_t> let_slots;
    /// All that any rule reads.
    FieldSet reads;
    /// The types of the variables that depend on the policy's currencies.
    std::list<expr::Record> records;
};

}  // namespace slurmgate
