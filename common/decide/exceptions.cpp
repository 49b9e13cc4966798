// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/exceptions.hpp"

#include "common/decide/hints.hpp"
#include "common/job/defaults.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

bool covers_job(const PolicyException& exception, Evaluation& evaluation) {
    Facts& facts = evaluation.facts;
    // Both names may take a look-up.
    return exception.covers(
        exception.users.empty() ? "" : facts.user_name(),
        exception.accounts.empty() ? "" : effective_account(evaluation.job, facts),
        [&]() -> const Names& { return facts.groups(); });
}

void note_use(const PolicyException& exception, std::string_view effect, Evaluation& evaluation) {
    if (!contains(evaluation.exceptions, &exception)) evaluation.exceptions.push_back(&exception);
    if (evaluation.trace == nullptr) return;
    evaluation.note(fmt::format("the exception '{}' {} until {}", exception.reason, effect,
                                evaluation.zone().to_text(exception.until)));
}

// Only then is it certain that the user has the QOS through an exception alone.
bool policy_withholds(const std::string& qos, Evaluation& evaluation) {
    const Account* account =
        evaluation.policy.index->account(effective_account(evaluation.job, evaluation.facts));
    if (account == nullptr || contains(account->qos, qos)) return false;
    const Member* member = find_named(account->users, evaluation.facts.user_name());
    const SlurmSetting* own = member != nullptr ? find_named(member->slurm, "QOS") : nullptr;
    return own == nullptr || !contains(split(own->value, ",+"), qos);
}

}  // namespace

bool is_lifted(const Rule& rule, Evaluation& evaluation) {
    for (const auto& exception : evaluation.policy.site.exceptions) {
        if (!contains(exception.skip, rule.name) || exception.is_over(evaluation.facts.now()) ||
            !covers_job(exception, evaluation))
            continue;
        note_use(exception, fmt::format("lifts rule '{}'", rule.name), evaluation);
        return true;
    }
    return false;
}

std::optional<Refusal> check_granted_qos(Evaluation& evaluation) {
    const auto& exceptions = evaluation.policy.site.exceptions;
    if (evaluation.policy.site.accounts.empty() && exceptions.empty()) return std::nullopt;
    const std::string qos = effective_qos(evaluation.job, evaluation.facts);
    const PolicyException* last = nullptr;
    for (const auto& exception : exceptions) {
        if (contains(exception.qos, qos) && (last == nullptr || exception.until > last->until) &&
            covers_job(exception, evaluation))
            last = &exception;
    }
    if (last != nullptr && !last->is_over(evaluation.facts.now())) {
        note_use(*last, "grants QOS " + qos, evaluation);
        return std::nullopt;
    }
    // `apply` leaves people a QOS while they have jobs in it.
    if (last == nullptr && !evaluation.facts.has_qos_by_exception(
                               effective_account(evaluation.job, evaluation.facts), qos))
        return std::nullopt;
    if (!policy_withholds(qos, evaluation)) return std::nullopt;
    evaluation.way_out = only_other_qos_hint;
    return Refusal{
        Cause::qos, "qos",
        fmt::format("the exception that gave you QOS {} {}", qos,
                    last != nullptr ? "ended at " + evaluation.zone().to_text(last->until)
                                    : "no longer covers you")};
}

}  // namespace slurmgate
