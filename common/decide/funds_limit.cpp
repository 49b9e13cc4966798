// SPDX-License-Identifier: GPL-2.0-or-later
// Banks and budgets refuse at submission what they could not pay for.
#include "common/decide/charges.hpp"
#include "common/decide/evaluation.hpp"
#include "common/job/defaults.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

constexpr double nearly_spent_share = 0.1;
constexpr std::chrono::days longest_notice_of_lapse{14};

/// Holds one job against one fund.
class FundCheck {
  public:
    FundCheck(Evaluation& evaluation, const Fund& fund, Standing standing, double needed)
        : evaluation_(evaluation),
          fund_(fund),
          standing_(std::move(standing)),
          use_{needed, std::max(evaluation.facts.now(), evaluation.job.begin.value_or(Instant())),
               granted_time(evaluation.policy, evaluation.job, evaluation.facts)} {}

    std::optional<Shortfall> shortfall(bool may_overdraw) {
        const auto lacks = [&](Precision precision) {
            committed_ = evaluation_.facts.held(evaluation_.policy, fund_, precision).total();
            return find_shortfall(standing_, use_, committed_, may_overdraw);
        };
        if (!lacks(Precision::upper_bound) || !lacks(Precision::exact)) return std::nullopt;
        // The earlier components of a heterogeneous job are never confirmed, so trying again is no
        // use.
        if (evaluation_.job.het_index.value_or(0) == 0 && !lacks(Precision::lower_bound)) {
            throw FactPending(describe(evaluation_.policy, fund_) +
                              " is held by jobs that are being submitted just now");
        }
        return lacks(Precision::exact);
    }

    std::string figures(const Shortfall& shortfall) const {
        const std::string name = describe(evaluation_.policy, fund_);
        if (shortfall.after)
            return fmt::format(
                "{} cannot pay for what this job would use after {}, when an award ends", name,
                evaluation_.zone().to_text(*shortfall.after));
        const bool is_update = evaluation_.update != nullptr;
        const Count tasks = array_size(evaluation_.job);
        const std::string needs =
            use_.amount == 0
                ? "it is overdrawn"
                : fmt::format("this {} {}{}", is_update ? "change needs another" : "job needs",
                              cost_text(use_.amount, fund_.currency),
                              tasks > 1 ? fmt::format(" for its {} tasks", tasks) : "");
        return fmt::format(
            "{} has {} {} free ({} {}, {} used, {} committed to running and queued jobs), and {}",
            name, amount_text(std::max(free(), 0.0)), unit_of(fund_.currency),
            amount_text(standing_.granted), standing_.ends ? "granted" : "deposited",
            amount_text(standing_.used), amount_text(committed_), needs);
    }

    Refusal refusal(const Shortfall& shortfall) const {
        std::string message = figures(shortfall);
        if (!shortfall.after && standing_.overdraft > 0 && evaluation_.update == nullptr)
            message += fmt::format(", which is also beyond its overdraft of {}",
                                   amount_text(standing_.overdraft));
        if (standing_.ended)
            message += "; its award ended at " + evaluation_.zone().to_text(*standing_.ended);
        if (!shortfall.after && standing_.next_grant)
            message += "; it gets more at " + evaluation_.zone().to_text(*standing_.next_grant);
        const auto settlement = fund_.is_budget() ? evaluation_.facts.settlement() : std::nullopt;
        if (settlement && !settlement->problem.empty() && committed_ > 0)
            message +=
                "; settlement is behind, so jobs that have ended may still count as committed";
        message += "; " + (shortfall.after ? "ask for less time" : advice());
        Strings lines = evaluation_.dropped_partitions;
        lines.push_back(std::move(message));
        return {Cause::size, fund_.is_budget() ? "budget" : "bank", join(lines, "\n")};
    }

    /// For a job that the fund covers.
    void warn(Messages& warnings) const {
        if (!standing_.ends || evaluation_.update != nullptr) return;
        const double free_after = free() - use_.amount;
        const double lapsing = standing_.lapsing - committed_ - use_.amount;
        const Instant ends = *standing_.ends;
        const auto notice = std::min<std::chrono::seconds>(
            longest_notice_of_lapse, (ends - standing_.since.value_or(Instant())) / 4);
        const auto say = [&](std::string_view format, double amount) {
            add_once(warnings,
                     fmt::format(fmt::runtime(format), describe(evaluation_.policy, fund_),
                                 amount_text(std::abs(amount)), unit_of(fund_.currency),
                                 evaluation_.zone().to_text(ends)));
        };
        if (free_after < -rounding_margin) {
            say("with this job, {} is overdrawn by {} {} until {}", free_after);
        } else if (free_after < nearly_spent_share * standing_.granted) {
            say("{} is nearly spent: after this job, {} {} are free until {}", free_after);
        } else if (lapsing > rounding_margin && evaluation_.facts.now() >= ends - notice) {
            say("{} has {} {} that lapse unless they are used by {}", lapsing);
        }
    }

  private:
    std::string advice() const {
        Strings ways;
        const auto& overdraft = declared_for(evaluation_.policy, fund_).overdraft;
        if (evaluation_.update != nullptr && evaluation_.update->reshapes_pending_job &&
            overdraft && fund_.member.empty() &&
            !may_overdraw(evaluation_.policy, fund_,
                          effective_qos(evaluation_.job, evaluation_.facts)))
            ways.push_back(fmt::format("use QOS={} for the overdraft", overdraft->qos));
        if (standing_.left() + standing_.overdraft > 0) ways.emplace_back("ask for less");
        if (!ways.empty() && committed_ > 0) ways.emplace_back("cancel other jobs");
        return fmt::format("{}{}ask an administrator for {}", join(ways),
                           ways.empty() ? "" : ", or ",
                           fund_.member.empty() ? "a deposit" : "a larger share");
    }

    double free() const { return standing_.left() - committed_; }

    Evaluation& evaluation_;
    const Fund& fund_;
    Standing standing_;
    ExpectedUse use_;
    double committed_ = 0;
};

// A job may not leave the QOS of an overdraft just because that costs no more.
bool leaves_overdraft(const Evaluation& evaluation, const Fund& fund, const std::string& qos) {
    return evaluation.update != nullptr && !may_overdraw(evaluation.policy, fund, qos) &&
           may_overdraw(evaluation.policy, fund, evaluation.update->old.qos);
}

std::optional<Refusal> check_charges(Evaluation& evaluation, Outcome outcome) {
    const Policy& policy = evaluation.policy;
    const std::string qos = effective_qos(evaluation.job, evaluation.facts);
    const bool may_move =
        outcome == Outcome::cheapest && evaluation.update == nullptr && !evaluation.is_in_overdraft;
    Messages warnings;
    for (const auto& [fund, needed] : evaluation.charges) {
        if (needed == 0 && !leaves_overdraft(evaluation, fund, qos)) continue;
        auto standing = standing_of(policy, fund, evaluation.facts);
        if (!standing) {
            evaluation.note(describe(policy, fund) + " is not in force yet, so it is not checked");
            continue;
        }
        FundCheck check(evaluation, fund, *std::move(standing), needed);
        const bool overdraws = may_overdraw(policy, fund, qos);
        const auto shortfall = check.shortfall(overdraws);
        if (!shortfall) {
            if (outcome == Outcome::cheapest && !evaluation.is_in_overdraft) check.warn(warnings);
            continue;
        }
        const auto& overdraft = declared_for(policy, fund).overdraft;
        if (may_move && overdraft && !overdraws && fund.member.empty())
            evaluation.overdraft_move = OverdraftMove{overdraft->qos, check.figures(*shortfall)};
        return check.refusal(*shortfall);
    }
    for (const auto& warning : warnings) add_once(evaluation.warnings, warning);
    return std::nullopt;
}

}  // namespace

Charges new_charges(Evaluation& evaluation, Outcome outcome) {
    const Policy& policy = evaluation.policy;
    const std::string user = payer_name(policy, evaluation.facts);
    Charges charges = charges_of(policy, evaluation.job, outcome, user, evaluation.facts);
    if (evaluation.update == nullptr || charges.empty()) return charges;
    // The queue's charges hold those of the job as it was.
    return increase(
        charges_of(policy, evaluation.update->old, Outcome::dearest, user, evaluation.facts),
        std::move(charges));
}

std::optional<Refusal> check_funds(Evaluation& evaluation) {
    // The job is bounded afterwards, to what the funds cover.
    evaluation.charges = new_charges(evaluation, Outcome::cheapest);
    return evaluation.charges.empty() ? std::nullopt : check_charges(evaluation, Outcome::cheapest);
}

void commit_dearest_charges(Evaluation& evaluation) {
    if (evaluation.update != nullptr && !evaluation.update->reshapes_pending_job) return;
    Charges dearest = new_charges(evaluation, Outcome::dearest);
    if (dearest == evaluation.charges) return;
    evaluation.charges = std::move(dearest);
    // The bounds rest on a few placements, and a price need not grow with the job.
    if (!contains(evaluation.job.qos, ','))
        evaluation.refusal = check_charges(evaluation, Outcome::dearest);
}

}  // namespace slurmgate
