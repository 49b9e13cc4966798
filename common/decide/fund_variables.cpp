// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/fund_variables.hpp"

#include <limits>

#include "common/decide/evaluation.hpp"
#include "common/decide/fit.hpp"

namespace slurmgate {
namespace {

enum class Figure { left, used, granted };

expr::Value read_figure(Evaluation& evaluation, const Fund& fund, Figure figure) {
    const Policy& policy = evaluation.policy;
    const bool is_limited = declared_for(policy, fund).in(fund.currency) != nullptr;
    const auto standing = is_limited ? standing_of(policy, fund, evaluation.facts) : std::nullopt;
    if (!standing) {
        if (is_limited)
            evaluation.note(
                fmt::format("a rule read {}, which is not in force yet", describe(policy, fund)));
        return expr::Value(figure == Figure::used ? 0 : std::numeric_limits<double>::infinity())
            .as_default();
    }
    if (figure != Figure::left)
        return expr::Value(figure == Figure::used ? standing->used : standing->granted);
    const double running = evaluation.facts.held(policy, fund, Precision::recent).running;
    return expr::Value(std::max(standing->left() - running, 0.0));
}

Fund fund_of(const Account& account, const std::string& currency) {
    return {Fund::Kind::budget, account.name, currency};
}

Fund fund_of(const Allocation& allocation, const std::string& currency) {
    return {Fund::Kind::bank, allocation.bank_qos, currency};
}

template <class Owner>
expr::Member figure_member(std::string name, const std::string& currency, Figure figure) {
    return {std::move(name), expr::Kind::number,
            [currency, figure](expr::Frame& frame, const expr::Value& owner) {
                return read_figure(static_cast<Evaluation&>(frame),
                                   fund_of(*owner.object<Owner>(), currency), figure);
            },
            FieldSet().set(cluster_facts_bit)};
}

template <class Owner>
expr::Record hours_record(std::string name) {
    return {std::move(name),
            {figure_member<Owner>("left", core_hours, Figure::left),
             figure_member<Owner>("gpu_hours_left", gpu_hours, Figure::left)}};
}

expr::Member cost_member(const std::string& currency) {
    return {currency, expr::Kind::number,
            [currency](expr::Frame& frame, const expr::Value& job) {
                auto& evaluation = static_cast<Evaluation&>(frame);
                const Policy& policy = evaluation.policy;
                evaluation.spend(steps_to_fit(*job.object<Job>()));
                return expr::Value(quote(policy, *job.object<Job>(), {currency}, Outcome::dearest,
                                         payer_name(policy, evaluation.facts),
                                         evaluation.facts)[currency]);
            },
            FieldSet(fields_that_decide_fit()).set(cluster_facts_bit)};
}

}  // namespace

FundRecords add_fund_records(const Names& currencies, std::list<expr::Record>& records) {
    expr::Record& cost = records.emplace_back(expr::Record{"cost"});
    expr::Record& budget = records.emplace_back(hours_record<Account>("budget"));
    for (const auto& currency : currencies) {
        cost.members.push_back(cost_member(currency));
        const expr::Record& figures = records.emplace_back(
            expr::Record{"budget's currency",
                         {figure_member<Account>("left", currency, Figure::left),
                          figure_member<Account>("used", currency, Figure::used),
                          figure_member<Account>("granted", currency, Figure::granted)}});
        budget.members.push_back(
            {currency, expr::Type::of(figures), [currency](expr::Frame&, const expr::Value& owner) {
                 const auto& account = *owner.object<Account>();
                 return expr::Value::record(account.budget->in(currency) != nullptr ? &account
                                                                                    : nullptr);
             }});
    }
    return {cost, budget};
}

const expr::Record& bank_record() {
    static const expr::Record bank = hours_record<Allocation>("bank");
    return bank;
}

}  // namespace slurmgate
