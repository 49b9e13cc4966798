// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/slurm_counters.hpp"

#include "cli/accounting/database.hpp"
#include "cli/accounting/wanted.hpp"
#include "cli/slurm/messages.hpp"
#include "common/decide/charges.hpp"
#include "common/policy/declared_funds.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {

void SlurmCounters::read(bool with_budgets) {
    Arena arena;
    assoc_mgr_info_request_msg_t request{
        .flags = static_cast<std::uint32_t>(ASSOC_MGR_INFO_FLAG_QOS |
                                            (with_budgets ? ASSOC_MGR_INFO_FLAG_ASSOC : 0)),
        .user_list = arena.list({root_name})};
    const auto message = needed_as_fact(
        "the counters", load_message(slurm_free_assoc_mgr_info_msg, [&](auto** answer) {
            return slurm_load_assoc_mgr_info(&request, answer);
        }));
    const bridge::ResourceNames resources(message->tres_names, message->tres_cnt);
    const auto note = [&](Fund fund, const Funds& funds, const auto& record) {
        for (const auto& grants : funds.currencies) {
            fund.currency = grants.name;
            if (const auto counter = bridge::read_counter(record, grants.name, resources))
                counters_[fund] = *counter;
        }
    };
    for (const auto& declared : declared_funds(policy_.site)) {
        if (declared.fund.is_budget()) continue;
        if (const auto* qos = bridge::find_record<slurmdb_qos_rec_t>(
                message->qos_list,
                [&](const auto& one) { return bridge::view_of(one.name) == declared.fund.name; }))
            note(declared.fund, *declared.funds, *qos);
    }
    bridge::for_each_record<slurmdb_assoc_rec_t>(message->assoc_list, [&](const auto& association) {
        const Account* account =
            association.user == nullptr
                ? policy_.index->account(lower(bridge::view_of(association.acct)))
                : nullptr;
        if (account == nullptr || !account->budget) return;
        note({Fund::Kind::budget, account->name}, *account->budget, association);
        // A limit that the policy itself sets stays Slurm's.
        for (const auto& grants : account->budget->currencies) {
            if (find_named(account->slurm, setting::minutes_of(grants.name)) != nullptr)
                counters_.erase({Fund::Kind::budget, account->name, grants.name});
        }
    });
}

void SlurmCounters::open(Openings& openings, Instant now, Messages& notes) {
    // An audited policy enforces nothing, so Slurm must go on doing that.
    read(policy_.index->has_budgets() && policy_.settings.mode != Mode::audit);
    // A bank that comes back is a new one.
    std::erase_if(openings, [&](const auto& one) {
        const Fund& fund = one.first;
        return !fund.is_budget() &&
               std::ranges::none_of(declared_funds(policy_.site), [&](const auto& declared) {
                   return contains(declared.parts(), fund);
               });
    });
    for (const auto& [fund, counter] : counters_) {
        if (opening_of(policy_, openings, fund) != nullptr) continue;
        const double used = counter.used / minutes_per_hour;
        openings[fund] = {now, used};
        if (fund.is_budget())
            notes.push_back(fmt::format("{} opens with the {} {} that Slurm has counted",
                                        describe(policy_, fund), amount_text(used),
                                        unit_of(fund.currency)));
    }
}

void SlurmCounters::find_losses(const Accountant& accountant,
                                const std::vector<SettledRun>& running, Instant listed,
                                Openings& openings, Messages& notes) {
    if (std::ranges::all_of(counters_, [](const auto& one) { return one.first.is_budget(); }))
        return;
    // They must not be older than what the ledger knows.
    read(false);
    // Slurm counts a running job only once in each period.
    const Instant counted_until = listed - calculation_period_ - std::chrono::minutes(1);
    std::map<Fund, std::pair<double, double>> of_running;
    for (const auto& so_far : running) {
        for (const Fund& bank : funds_of(policy_, {}, so_far.run.qos, so_far.run.partition, "")) {
            if (!openings.contains(bank)) continue;
            const double cost = price_of(policy_, bank.currency, so_far.run);
            of_running[bank].first +=
                cost * so_far.share_between(openings.at(bank).at, counted_until);
            of_running[bank].second += cost;
        }
    }
    for (auto& [bank, opening] : openings) {
        if (bank.is_budget() || !counters_.contains(bank)) continue;
        const auto lacking = [&, &bank = bank, &opening = opening](double more) {
            return (opening.amount + accountant.spent(bank) + more) * minutes_per_hour -
                   counters_.at(bank).used + rounding_margin;
        };
        // The counter is in whole minutes.
        const double least = std::max(std::floor(lacking(of_running[bank].first) - 1), 0.0);
        const double most = std::max(std::floor(lacking(of_running[bank].second)), least);
        const double before = whole_minutes(opening.lost);
        if (before >= least && before <= most) continue;
        opening.lost = (before < least ? least : most) / minutes_per_hour;
        notes.push_back(fmt::format(
            "Slurm's counter of {} lacks {} {}, which are taken off its limit",
            describe(policy_, bank), amount_text(opening.lost), unit_of(bank.currency)));
        mended_.insert(bank);
    }
}

Result<> SlurmCounters::set_limits(const SlurmConf& conf, const Openings& openings,
                                   bool lifts_budgets, Messages& notes) {
    Records wanted;
    for (const auto& [fund, counter] : counters_) {
        const std::string key = setting::minutes_of(fund.currency);
        if (fund.is_budget()) {
            if (lifts_budgets) wanted[RecordId::of_account(fund.name)][key] = "";
            continue;
        }
        const double lost = openings.contains(fund) ? openings.at(fund).lost : 0;
        const double deposited =
            declared_for(policy_, fund).in(fund.currency)->deposited(current_instant());
        const std::string limit = mended_limit(static_cast<Count>(whole_minutes(deposited)), lost);
        if ((lost > 0 || mended_.contains(fund)) &&
            limit != std::to_string(static_cast<Count>(counter.limit)))
            wanted[RecordId::of_qos(fund.name)][key] = limit;
    }
    if (wanted.empty()) return {};
    auto database = Database::connect(conf);
    const auto contents = database.and_then([](Database& one) { return one.read(); });
    if (!contents) return tl::make_unexpected(contents.error());
    const Changes changes = difference(wanted, contents->records);
    if (changes.empty()) return {};
    return database->commit(changes, *contents, [](const std::string&) {}).map([&] {
        for (const auto& change : changes) notes.push_back(change.to_text());
    });
}

}  // namespace slurmgate
