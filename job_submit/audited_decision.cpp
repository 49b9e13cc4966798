// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/audited_decision.hpp"

#include <string>

#include "common/record/log_entry.hpp"

namespace slurmgate {
namespace {

// Replay takes the user as they were then.
void add_membership(Json& line, Facts& facts) {
    try {
        const Membership* membership = facts.membership();
        if (membership == nullptr || membership->accounts.empty()) return;
        line.set("accounts", names_of(membership->accounts));
        line.set("default_account", membership->default_account);
        if (const auto* usual = find_named(membership->accounts, membership->default_account))
            line.set("default_qos", usual->default_qos);
    } catch (const FactUnavailable&) {
        line.set("accounts", Json());
    }
}

}  // namespace

bool audits_updates(const Policy& policy) {
    return policy.settings.mode == Mode::audit || policy.settings.updates == Mode::audit;
}

template <class Request>
Decision AuditedDecision::run(const Request& request) {
    Decision decision =
        decide(policy_, request, facts_, nullptr, is_audit_ ? Audited::run : Audited::skip);
    if (decision.skipped_audited) try_audited_rules(request);
    return decision;
}

// A run of its own, so that an audited rule can neither fail the real one nor use up its steps.
template <class Request>
void AuditedDecision::try_audited_rules(const Request& request) {
    guarded("an audited rule",
            [&] { trial_ = std::make_unique<Decision>(decide(policy_, request, facts_)); });
}

AuditedDecision::AuditedDecision(const Policy& policy, const Job& request, Facts& facts)
    : policy_(policy),
      facts_(facts),
      job_(request),
      is_audit_(policy.settings.mode == Mode::audit),
      decision_(run(request)) {}

AuditedDecision::AuditedDecision(const Policy& policy, const Update& update, Facts& facts)
    : policy_(policy),
      facts_(facts),
      job_(update.updated),
      update_(&update),
      is_audit_(audits_updates(policy)),
      decision_(run(update)) {}

Json AuditedDecision::outcome(const Decision& decision) const {
    return without_arguments(outcome_to_json(decision, job_), policy_, job_);
}

Json AuditedDecision::line(const Parties& parties) const {
    Json line = update_ != nullptr ? request_to_json(*update_) : request_to_json(job_);
    if (parties.job_id) line.set("job_id", *parties.job_id);
    line.set("mode", is_audit_ ? "audit" : "enforce");
    const Json decided = outcome(decision_);
    for (const auto& [key, value] : decided.members()) line.set(key, value);
    if (trial_) {
        const Json tried = outcome(*trial_);
        if (describe_outcome(tried) != describe_outcome(decided)) line.set("audit", tried);
    }
    add_membership(line, facts_);
    return line;
}

void AuditedDecision::report_finding(const Parties& parties) const {
    if (!is_audit_ && !trial_) return;
    const std::string would = describe_outcome(outcome(is_audit_ ? decision_ : *trial_));
    if (would == (is_audit_ ? "" : describe_outcome(outcome(decision_)))) return;
    const std::string subject =
        parties.job_id ? fmt::format("update of job {} by uid {}", *parties.job_id, parties.caller)
                       : fmt::format("job of uid {}", parties.owner);
    log_line(LogLevel::info, fmt::format("audit: {}: would {}", subject,
                                         would.empty() ? "accept it as it is" : would));
}

void AuditedDecision::record(DecisionLog& log, const Parties& parties) const noexcept {
    guarded("the decision log", [&] {
        for (const auto& fault : decision_.faults)
            log_line(LogLevel::error, fmt::format("job of uid {}: {}", parties.owner, fault));
        for (const auto& fault : trial_ ? trial_->faults : Messages()) {
            if (!contains(decision_.faults, fault))
                log_line(LogLevel::info,
                         fmt::format("audit: job of uid {}: {}", parties.owner, fault));
        }
        if (policy_.settings.log.empty()) {
            report_finding(parties);
        } else {
            log.add(policy_.settings.log, parties.owner, parties.caller, line(parties));
        }
    });
}

}  // namespace slurmgate
