// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/base/json.hpp"
#include "common/decide/decide.hpp"
#include "common/decide/trace.hpp"

namespace slurmgate {

/// One job's decision with its reasons, for people and as JSON.
class Explanation {
  public:
    Explanation(const Policy& policy, const Job& request, Facts& facts);

    bool is_refused() const { return decision_.refusal.has_value(); }
    const Job& job() const { return decision_.job; }
    std::string to_text() const;
    Json to_json() const;

  private:
    using Fit = Trace::Candidate;

    Messages messages() const;
    Messages trace_lines() const;
    std::string summary() const;

    const Policy& policy_;
    Facts& facts_;
    Job asked_;
    Trace trace_;
    Decision decision_;
    /// The outcome with the audited rules, or null if they make no difference.
    Json audit_;
    std::vector<Fit> partitions_;
};

}  // namespace slurmgate
