// SPDX-License-Identifier: GPL-2.0-or-later
// Banks and budgets refuse at submission what Slurm would leave pending for ever.
#include "common/decide/charges.hpp"
#include "common/decide/evaluation.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

std::string describe(const Fund& fund, const Evaluation& evaluation) {
    if (fund.kind == Fund::Kind::budget) return "the budget of account " + fund.name;
    if (evaluation.policy.index->qos(fund.name) != nullptr) return "the bank of QOS " + fund.name;
    return "the bank of partition " + evaluation.job.partitions.front();
}

std::optional<Refusal> find_shortfall(Evaluation& evaluation, const Fund& fund,
                                      const Resource& resource, double needed,
                                      const Counter& counter) {
    const auto queued = [&](Precision precision) {
        const Charges& all = evaluation.facts.queued(evaluation.policy, precision);
        const auto found = all.find(fund);
        return found != all.end() ? found->second.*resource.minutes : 0;
    };
    if (needed <= counter.left() - queued(Precision::upper_bound)) return std::nullopt;
    const double waiting = queued(Precision::exact);
    if (needed <= counter.left() - waiting) return std::nullopt;

    // The earlier components of a heterogeneous job are never confirmed, so trying again is no use.
    if (needed <= counter.left() - queued(Precision::lower_bound) &&
        evaluation.job.het_index.value_or(0) == 0) {
        throw FactPending(describe(fund, evaluation) +
                          " is held by jobs that are being submitted just now");
    }

    const double committed = counter.running + waiting;
    const Count tasks = array_size(evaluation.job);
    Strings lines = evaluation.dropped_partitions;
    lines.push_back(fmt::format(
        "{} has {} {} free ({} deposited, {} used, {} committed to running and queued jobs), and "
        "this {} needs {}{}{}; {}",
        describe(fund, evaluation), hours_text(std::max(counter.left() - waiting, 0.0)),
        resource.unit, hours_text(counter.limit), hours_text(counter.used), hours_text(committed),
        evaluation.update != nullptr ? "change" : "job",
        evaluation.update != nullptr ? "another " : "", needed_text(needed, resource),
        tasks > 1 ? fmt::format(" for its {} tasks", tasks) : "",
        committed > 0 ? "ask for less, cancel other jobs, or ask an administrator for a deposit"
                      : "ask for less, or ask an administrator for a deposit"));
    return Refusal{Cause::size, fund.kind == Fund::Kind::budget ? "budget" : "bank",
                   join(lines, "\n")};
}

}  // namespace

Charges new_charges(Evaluation& evaluation, const Charges& charges) {
    if (evaluation.update == nullptr || charges.empty()) return charges;
    // The queue's charges hold those of the job as it was.
    return increase(charges_of(evaluation.policy, evaluation.update->old, evaluation.facts),
                    charges);
}

std::optional<Refusal> check_funds(Evaluation& evaluation) {
    if (!draws_on_funds(evaluation.policy, evaluation.job, evaluation.facts)) return std::nullopt;
    // The job is bounded afterwards, to what the funds cover.
    const Job& job = evaluation.job;
    evaluation.charges = new_charges(
        evaluation,
        charges_of(evaluation.policy, job, size_of(job, evaluation.facts).total, evaluation.facts));
    for (const auto& [fund, charge] : evaluation.charges) {
        const Balance balance = evaluation.facts.balance(fund).value_or(Balance());
        if (!balance.cores && !balance.gpus)
            evaluation.note(describe(fund, evaluation) +
                            " is not in Slurm yet, so it is not checked");
        for (const auto& resource : fund_resources) {
            const auto& counter = balance.*resource.counter;
            const double needed = charge.*resource.minutes;
            if (!counter || needed == 0) continue;
            if (auto refusal = find_shortfall(evaluation, fund, resource, needed, *counter))
                return refusal;
        }
    }
    return std::nullopt;
}

}  // namespace slurmgate
