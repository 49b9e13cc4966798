// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/ledger/accountant.hpp"

#include <fmt/chrono.h>

#include "common/decide/charges.hpp"
#include "common/policy/declared_funds.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

auto facts_of(const SettledRun& settled) {
    const Run& run = settled.run;
    return std::tie(run.start, settled.end, settled.seconds, run.nodes, run.total, run.state,
                    run.partition, run.qos);
}

// slurmdbd may hear of a short job's end before its start, and then does not know where it ran.
bool lacks_placement(const SettledRun& settled) { return settled.run.partition.empty(); }

// Some releases move the end of a run to the time at which it is requeued, or write the next run
// over it. No run that has ended gets longer.
bool corrects(const SettledRun& news, Accountant::Source source, const SettledRun& old) {
    if (lacks_placement(news) || news.is_doubtful || news.end > old.end) return false;
    return lacks_placement(old) ||
           (source == Accountant::Source::database && facts_of(news) != facts_of(old));
}

// A slurmctld that has crashed may start a job again without a requeue, and so under the same key.
bool is_another_run(const SettledRun& news, const SettledRun& old) {
    return !lacks_placement(old) && old.seconds > 0 && news.run.start >= old.end;
}

double cost_in(const SettledRun& settled, const std::string& currency) {
    const auto cost = settled.cost.find(currency);
    return cost != settled.cost.end() ? cost->second : 0;
}

}  // namespace

// Between two boundaries, the order of spending makes no difference.
void Accountant::Sums::add(const SettledRun& settled, double amount, Instant until) {
    const Instant end = std::min(settled.end, until);
    for (Instant start = std::max(settled.run.start, from); start < end && amount != 0;) {
        const auto next = std::ranges::upper_bound(boundaries, start);
        const Instant first = next != boundaries.begin() ? *std::prev(next) : Instant::min();
        const Instant beyond = next != boundaries.end() ? *next : Instant::max();
        auto sum = std::ranges::lower_bound(stored.spent, first, {}, &Spending::at);
        if (sum == stored.spent.end() || sum->at >= beyond) sum = stored.spent.insert(sum, {start});
        const Instant stop = std::min(end, beyond);
        sum->at = std::max(sum->at, stop - std::chrono::seconds(1));
        sum->amount += amount * settled.share_between(start, stop);
        start = stop;
        is_changed = true;
    }
}

Accountant::Accountant(const Policy& policy, Ledger& ledger, Openings openings, bool recounts)
    : policy_(policy),
      ledger_(ledger),
      openings_(std::move(openings)),
      currencies_(currencies_of(policy)) {
    if (const Json fault = ledger.note("price_fault"); !fault.is_null())
        fault_ = {instant_in(fault["end"]), fault["text"].text().value_or("")};
    auto stored = ledger.sums();
    for (const auto& declared : declared_funds(policy.site)) {
        for (const Fund& fund : declared.parts()) {
            const Opening* opening = opening_of(policy, openings_, fund);
            // Slurm counts a bank, and until then there is nothing to compare.
            if (!fund.is_budget() && opening == nullptr) continue;
            Sums& sums = sums_[fund];
            if (opening != nullptr) sums.from = opening->at;
            if (fund.is_budget()) sums.boundaries = declared.funds->in(fund.currency)->boundaries();
            std::string& terms = sums.stored.terms = std::to_string(unix_seconds(sums.from));
            for (const Instant boundary : sums.boundaries)
                terms += fmt::format(" {}", unix_seconds(boundary));
            if (declared.owner != nullptr)
                terms += " " + join(declared.owner->former_names.value_or(Names()));
            auto known = stored.extract(fund);
            sums.is_changed = recounts || !known || known.mapped().terms != terms;
            if (!sums.is_changed) sums.stored = std::move(known.mapped());
        }
    }
    ledger.transaction([&] {
        for (const auto& [gone, sums] : stored) ledger.store_sums(gone, nullptr);
        recount_changed();
        save();
    });
}

void Accountant::recount_changed() {
    std::set<std::string> accounts;
    Instant of_banks = Instant::max();
    for (const auto& [fund, sums] : sums_) {
        if (sums.is_changed && fund.is_budget()) accounts.insert(fund.name);
        if (sums.is_changed && !fund.is_budget()) of_banks = std::min(of_banks, sums.from);
    }
    const auto add_to_changed = [&](Fund::Kind kind) {
        return [this, kind](const SettledRun& settled) {
            for (const Fund& fund : payers_of(settled)) {
                Sums& sums = sums_.at(fund);
                if (sums.is_changed && fund.kind == kind)
                    sums.add(settled, cost_in(settled, fund.currency));
            }
        };
    };
    const auto has_changed_budget = [&](const Names& lineage) {
        return std::ranges::any_of(lineage, [&](const auto& name) {
            return accounts.contains(policy_.index->current_name(name));
        });
    };
    if (!accounts.empty())
        ledger_.for_each_run(has_changed_budget, Instant(), add_to_changed(Fund::Kind::budget));
    if (of_banks != Instant::max())
        ledger_.for_each_run([](const Names&) { return true; }, of_banks,
                             add_to_changed(Fund::Kind::bank));
}

std::vector<Fund> Accountant::payers_of(const SettledRun& settled) const {
    auto funds = funds_of(policy_, settled.lineage, settled.run.qos, settled.run.partition,
                          settled.run.user);
    std::erase_if(funds,
                  [&](const Fund& fund) { return !fund.is_budget() && !sums_.contains(fund); });
    return funds;
}

void Accountant::add(const SettledRun& settled, double sign) {
    for (const Fund& fund : payers_of(settled))
        sums_.at(fund).add(settled, sign * cost_in(settled, fund.currency));
}

void Accountant::save() {
    for (auto& [fund, sums] : sums_) {
        if (std::exchange(sums.is_changed, false)) ledger_.store_sums(fund, &sums.stored);
    }
    if (std::exchange(is_fault_changed_, false))
        ledger_.store_note("price_fault", fault_ ? Json::object({{"end", unix_seconds(fault_->end)},
                                                                 {"text", fault_->text}})
                                                 : Json());
}

std::string Accountant::price_fault() const {
    if (!fault_) return {};
    return fmt::format("{}; correct the price, and run 'slurmgate settle --reprice {:%FT%TZ}'",
                       fault_->text,
                       fmt::gmtime(static_cast<std::time_t>(unix_seconds(fault_->end) - 1)));
}

Cost Accountant::price(const SettledRun& settled, bool has_ended) {
    Cost cost;
    // No least charge applies to a job that did not run.
    if (settled.seconds <= 0) return cost;
    // After a resize a job pays for what its further time adds, and so pays a least charge only
    // once.
    double earlier_hours = 0;
    for (auto part = policy_.prices ? ledger_.find_resized(settled.key) : std::nullopt; part;
         part = ledger_.find_resized(part->key))
        earlier_hours += part->run.hours;
    Run run = settled.run;
    for (const auto& currency : currencies_) {
        try {
            const auto for_hours = [&](double hours) {
                run.hours = hours;
                return hours > 0 ? price_of(policy_, currency, run) : 0;
            };
            const double amount =
                for_hours(earlier_hours + settled.run.hours) - for_hours(earlier_hours);
            if (!std::isfinite(amount)) throw expr::EvaluationError("its price is unlimited");
            if (amount > 0) cost[currency] = amount;
        } catch (const expr::EvaluationError& error) {
            if (!has_ended || (fault_ && fault_->end <= settled.end)) continue;
            fault_ = {settled.end, fmt::format("job {} is not charged in {}: {}", settled.label,
                                               currency, error.what())};
            is_fault_changed_ = true;
        }
    }
    return cost;
}

void Accountant::replace(const std::optional<SettledRun>& old, const SettledRun& settled) {
    if (old) add(*old, -1);
    add(settled, 1);
    ledger_.store(settled);
}

bool Accountant::charge_anew(const SettledRun& old) {
    SettledRun settled = old;
    settled.cost = price(settled);
    const bool differs = std::ranges::any_of(currencies_, [&](const auto& currency) {
        return std::abs(cost_in(settled, currency) - cost_in(old, currency)) >= rounding_margin;
    });
    if (differs) replace(old, settled);
    return differs;
}

std::size_t Accountant::enter(std::vector<SettledRun> runs, Source source) {
    std::size_t entered = 0;
    ledger_.transaction([&] {
        for (auto& settled : runs) {
            auto old = ledger_.find(settled.key);
            if (old && is_another_run(settled, *old)) {
                settled.key.second = settled.run.start;
                old = ledger_.find(settled.key);
            }
            if (old ? !corrects(settled, source, *old) : settled.seconds <= 0) continue;
            if (old) settled.lineage = old->lineage;
            settled.cost = price(settled);
            replace(old, settled);
            ++entered;
            // What followed a resize may have been entered first.
            for (auto part = std::optional(std::move(settled));
                 part->run.state == "RESIZING" && part->end > part->key.second &&
                 (part = ledger_.find({part->key.first, part->end}));)
                charge_anew(*part);
        }
        save();
    });
    return entered;
}

std::size_t Accountant::reprice(Instant from) {
    std::vector<RunKey> keys;
    ledger_.for_each_run([](const Names&) { return true; }, from,
                         [&](const SettledRun& settled) { keys.push_back(settled.key); });
    if (fault_ && fault_->end > from) {
        fault_.reset();
        is_fault_changed_ = true;
    }
    std::size_t changed = 0;
    ledger_.transaction([&] {
        for (const RunKey& key : keys) changed += charge_anew(ledger_.find(key).value()) ? 1 : 0;
        save();
    });
    return changed;
}

double Accountant::spent(const Fund& fund) const {
    double sum = 0;
    for (const auto& [at, amount] : sums_.at(fund).stored.spent) sum += amount;
    return sum;
}

std::unordered_map<Fund, FundTotal> Accountant::totals(std::vector<SettledRun> running,
                                                       Instant now) {
    auto all = sums_;
    const auto counted_until = [&](const Fund& fund) {
        const Grants& grants = *declared_for(policy_, fund).in(fund.currency);
        return std::max(all.at(fund).from,
                        standing_at(now, grants, {}, {}).since.value_or(Instant()));
    };
    for (auto& so_far : running) {
        so_far.cost = price(so_far, false);
        for (const Fund& fund : payers_of(so_far)) {
            if (fund.is_budget())
                all.at(fund).add(so_far, cost_in(so_far, fund.currency), counted_until(fund));
        }
    }
    std::unordered_map<Fund, FundTotal> totals;
    for (auto& [fund, sums] : all) {
        if (!fund.is_budget()) continue;
        auto& spent = sums.stored.spent;
        if (const Opening* opening = opening_of(policy_, openings_, fund);
            opening != nullptr && fund.member.empty())
            spent.insert(spent.begin(), {opening->at, opening->amount});
        for (auto& [at, amount] : spent) amount = rounded(amount);
        totals[fund] = {std::move(spent), counted_until(fund)};
    }
    return totals;
}

}  // namespace slurmgate
