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
        Names effects;
    };

    /// The rules whose conditions held, in order.
    std::vector<Step> steps;
    /// What else shaped the decision, such as a limit that was skipped.
    Names notes;
};

}  // namespace slurmgate
