// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "common/decide/decide.hpp"
#include "job_submit/log/decision_log.hpp"

namespace slurmgate {

/// Whether the policy's decisions on updates are only logged.
bool audits_updates(const Policy& policy);

/// One request before the policy: what is decided, what audited rules would make of it, and the
/// record of both.
class AuditedDecision {
  public:
    struct Parties {
        uid_t owner = 0;
        uid_t caller = 0;
        std::optional<std::uint32_t> job_id;
    };

    /// The arguments must outlive this object.
    AuditedDecision(const Policy& policy, const Job& request, Facts& facts);
    AuditedDecision(const Policy& policy, const Update& update, Facts& facts);

    /// The decision is not to be carried out.
    bool is_audit() const { return is_audit_; }
    const Decision& decision() const { return decision_; }

    /// To the decision log; without one, what an audit found goes to slurmctld's. Never throws, as
    /// the record must not cost a job.
    void record(DecisionLog& log, const Parties& parties) const noexcept;

  private:
    template <class Request>
    Decision run(const Request& request);
    /// Out of line, since few requests need its stack.
    template <class Request>
    [[gnu::noinline]] void try_audited_rules(const Request& request);
    Json outcome(const Decision& decision) const;
    Json line(const Parties& parties) const;
    void report_finding(const Parties& parties) const;

    const Policy& policy_;
    Facts& facts_;
    const Job& job_;
    const Update* update_ = nullptr;
    bool is_audit_;
    /// With the audited rules, if the decision skipped any.
    std::unique_ptr<const Decision> trial_;
    Decision decision_;
};

}  // namespace slurmgate
