// SPDX-License-Identifier: GPL-2.0-or-later
// Banks and budgets refuse at submission what Slurm would leave pending for ever.
#include "common/decide/charges.hpp"
#include "common/decide/evaluation.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

std::string describe(const Fund& fund, const Scene& scene) {
    if (fund.kind == Fund::Kind::budget) return "the budget of account " + fund.name;
    if (scene.policy.index->qos(fund.name) != nullptr) return "the bank of QOS " + fund.name;
    return "the bank of partition " + scene.job.partitions.front();
}

std::optional<Refusal> find_shortfall(Scene& scene, const Fund& fund, const Resource& resource,
                                      double needed, const Counter& counter) {
    const auto queued = [&](Precision precision) {
        const Charges& all = scene.facts.queued(scene.policy, precision);
        const auto found = all.find(fund);
        return found != all.end() ? found->second.*resource.minutes : 0;
    };
    if (needed <= counter.left() - queued(Precision::upper_bound)) return std::nullopt;
    const double waiting = queued(Precision::exact);
    if (needed <= counter.left() - waiting) return std::nullopt;

    // The earlier components of a heterogeneous job are never confirmed, so trying again is no use.
    if (needed <= counter.left() - queued(Precision::lower_bound) &&
        scene.job.het_index.value_or(0) == 0) {
        throw FactPending(describe(fund, scene) +
                          " is held by jobs that are being submitted just now");
    }

    const double committed = counter.running + waiting;
    const Count tasks = array_size(scene.job);
    Names lines = scene.dropped_partitions;
    lines.push_back(fmt::format(
        "{} has {} {} free ({} deposited, {} used, {} committed to running and queued jobs), and "
        "this {} needs {}{}{}; {}",
        describe(fund, scene), hours_text(std::max(counter.left() - waiting, 0.0)), resource.unit,
        hours_text(counter.limit), hours_text(counter.used), hours_text(committed),
        scene.update != nullptr ? "change" : "job", scene.update != nullptr ? "another " : "",
        needed_text(needed, resource), tasks > 1 ? fmt::format(" for its {} tasks", tasks) : "",
        committed > 0 ? "ask for less, cancel other jobs, or ask an administrator for a deposit"
                      : "ask for less, or ask an administrator for a deposit"));
    return Refusal{Cause::size, fund.kind == Fund::Kind::budget ? "budget" : "bank",
                   join(lines, "\n")};
}

}  // namespace

Charges new_charges(Scene& scene, const Job& job) {
    Charges charges = charges_of(scene.policy, job, scene.facts);
    if (scene.update == nullptr || charges.empty()) return charges;
    // The queue's charges hold those of the job as it was.
    return increase(charges_of(scene.policy, scene.update->old, scene.facts), charges);
}

std::optional<Refusal> check_funds(Scene& scene) {
    if (!scene.policy.index->has_funds()) return std::nullopt;
    // A range of nodes is narrowed afterwards, to what the funds cover.
    const auto smallest = copy_if(scene.job.max_nodes > scene.job.min_nodes, scene.job);
    if (smallest) smallest->max_nodes.reset();
    scene.charges = new_charges(scene, smallest ? *smallest : scene.job);
    for (const auto& [fund, charge] : scene.charges) {
        const Balance balance = scene.facts.balance(fund).value_or(Balance());
        if (!balance.cores && !balance.gpus)
            scene.note(describe(fund, scene) + " is not in Slurm yet, so it is not checked");
        for (const auto& resource : fund_resources) {
            const auto& counter = balance.*resource.counter;
            const double needed = charge.*resource.minutes;
            if (!counter || needed == 0) continue;
            if (auto refusal = find_shortfall(scene, fund, resource, needed, *counter))
                return refusal;
        }
    }
    return std::nullopt;
}

}  // namespace slurmgate
