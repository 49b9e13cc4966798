// SPDX-License-Identifier: GPL-2.0-or-later
// The part of `ControllerFacts` that is about banks and budgets.
#include "job_submit/controller/configuration.hpp"
#include "job_submit/controller/facts.hpp"
#include "job_submit/controller/memory.hpp"
#include "job_submit/controller/release.hpp"

namespace slurmgate::controller {

FundState& ControllerFacts::funds() {
    FundState& state = *caches_.funds;
    if (funds_lock_) return state;
    funds_lock_ = std::unique_lock(state.mutex);
    if (state.known_under.owner_before(policy_.index) ||
        policy_.index.owner_before(state.known_under)) {
        state.queue.forget_count();
        state.standings = {};
        state.known_under = policy_.index;
    }
    return state;
}

const std::shared_ptr<const Totals>& ControllerFacts::totals() {
    const FundState& state = funds();
    if (state.totals) return state.totals;
    const std::string reason = fmt::format(
        "the usage of budgets is unknown until 'slurmgate settle' has run on the controller ({})",
        state.totals_problem);
    // The timer is about to make the first ones.
    if (state.are_totals_missing) throw FactPending(reason);
    throw FactUnavailable(reason);
}

const std::optional<Counter>& ControllerFacts::bank(const Fund& fund) {
    const auto [known, is_new] = banks_.try_emplace(fund);
    if (is_new) known->second = caches_.accounts->bank(fund);
    return known->second;
}

std::optional<Usage> ControllerFacts::usage(const Fund& fund) {
    if (!check_release() || !bridge::has_database(slurm_conf)) return std::nullopt;
    if (fund.is_budget()) return totals()->usage(policy_, fund);
    const auto& counter = bank(fund);
    if (!counter) return std::nullopt;
    return bridge::bank_usage(*counter, funds().totals ? funds().totals->lost(fund) : 0, now_);
}

void ControllerFacts::count_queue(Precision precision) {
    FundState& state = funds();
    // Their own jobs count towards a member's share only once their name is known.
    if (state.unnamed.contains(owner_)) state.queue.forget_count();
    const auto start = QueuedCharges::Clock::now();
    if (has_counted_queue_ || !state.queue.needs_count(precision, start)) return;
    static const Totals none;
    const auto jobs = jobs_of(anyone);
    state.unnamed.clear();
    // One slow look-up must not keep everybody from submitting.
    const auto name_if_known = [&](uid_t uid) {
        try {
            if (!state.unnamed.contains(uid)) return name_or_number(uid);
        } catch (const FactPending&) {
            if (uid == owner_) throw;
            state.unnamed.insert(uid);
        }
        return std::to_string(uid);
    };
    bridge::CommitmentCounter counter(policy_, state.totals ? *state.totals : none, *this,
                                      name_if_known);
    const auto commitments = counter.count(*jobs, state.totals != nullptr);
    state.queue.recount(commitments, bridge::admin_comments(*jobs), start,
                        QueuedCharges::Clock::now());
    has_counted_queue_ = true;
}

// Slurm forgets a job MinJobAge after its end. If `settle` has not looked for that long, each job
// that it saw then, or that was admitted since, may have run to its time limit.
double ControllerFacts::forgotten(const Fund& fund, const Held& visible) {
    const FundState& state = funds();
    if (!state.totals || slurm_conf.min_job_age == 0 ||
        now_ - state.totals->listed <= std::chrono::seconds(slurm_conf.min_job_age))
        return 0;
    const FundTotal* total = state.totals->find(policy_, fund);
    return std::max(
        (total != nullptr ? total->held : 0) + state.admissions.sum(fund) - visible.total(), 0.0);
}

Held ControllerFacts::held(const Policy& /*policy*/, const Fund& fund, Precision precision) {
    count_queue(precision);
    const QueuedCharges& queue = funds().queue;
    Held held = queue.held(fund);
    const double unseen = fund.is_budget()
                              ? forgotten(fund, held)
                              : bank(fund).value_or(Counter()).running / minutes_per_hour;
    // Any job of an older count may have been cancelled since.
    if (precision == Precision::lower_bound)
        held = has_counted_queue_ ? queue.counted(fund) : Held();
    held.running += unseen;
    return held;
}

std::string ControllerFacts::commit(const Charges& charges, QueuedCharges::Arrival arrival) {
    // A decision that never looked at the funds found none to draw on.
    if (!funds_lock_ || charges.empty()) return {};
    if (funds().totals) funds().admissions.add(charges, now_);
    return funds().queue.book(charges, arrival, QueuedCharges::Clock::now());
}

}  // namespace slurmgate::controller
