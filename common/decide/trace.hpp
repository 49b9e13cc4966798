// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>
#include <vector>

#include "common/base/text.hpp"

namespace slurmgate {

struct Rule;

/// How a decision came about, for `explain` and for the coverage of tests.
class Trace {
  public:
    struct Step {
        const Rule* rule;
        /// What the rule did, in words.
        Messages effects;
    };

    /// The rules whose conditions held, in order.
    std::vector<Step> steps;
    /// Those whose conditions held under another placement of the job.
    std::vector<const Rule*> other_rules;

    struct Candidate {
        std::string name;
        /// The values that it is ranked by.
        std::string rank;
        /// Empty if it matches.
        std::string obstacle;
    };

    /// Every partition, as the last `match` saw it: the best first, and those that fail last.
    std::vector<Candidate> candidates;
    /// What else shaped the decision, such as a limit that was skipped.
    Messages notes;
};

}  // namespace slurmgate
