// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/explain/balances.hpp"

#include "common/decide/charges.hpp"
#include "common/job/defaults.hpp"
#include "common/ledger/totals.hpp"
#include "common/policy/declared_funds.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

/// Which funds one viewer may see.
class Visibility {
  public:
    Visibility(const Policy& policy, Facts& facts, const Viewer& viewer)
        : viewer_(viewer),
          own_(viewer.is_kept_from_usage ? accounts_drawn_on(policy, facts) : Names()) {}

    bool shows(const Fund& fund) const {
        if (!fund.member.empty() && fund.member != viewer_.name) return viewer_.oversees(fund.name);
        return !fund.is_budget() || !viewer_.is_kept_from_usage || contains(own_, fund.name) ||
               viewer_.oversees(fund.name);
    }

  private:
    const Viewer& viewer_;
    Names own_;
};

// Whether a job under that account could draw on the fund.
bool serves(const DeclaredFund& declared, const std::string& account, const Policy& policy,
            Facts& facts) {
    if (declared.fund.is_budget())
        return contains(lineage(policy, account, facts), declared.fund.name);
    if (declared.owner != nullptr)
        return contains(declared.owner->allocation->partition.accounts, account);
    const Account* known = policy.index->account(account);
    return known == nullptr || contains(known->qos, declared.fund.name);
}

Json figures_to_json(const Standing& standing, const Held& held, bool has_overdraft) {
    const double free = standing.left() - held.total();
    const double overdraft = std::max(standing.overdraft + std::min(free, 0.0), 0.0);
    return Json::object({{"deposited", rounded(standing.granted)},
                         {"used", rounded(standing.used)},
                         {"committed", rounded(held.total())},
                         {"running", rounded(held.running)},
                         {"queued", rounded(held.queued)},
                         {"free", rounded(std::max(free, 0.0))},
                         {"overdraft_free", !has_overdraft          ? Json()
                                            : std::isinf(overdraft) ? Json("unlimited")
                                                                    : Json(rounded(overdraft))},
                         {"period_start", seconds_or_null(standing.since)},
                         {"period_end", seconds_or_null(standing.ends)},
                         {"lapses", rounded(std::max(standing.lapsing - held.total(), 0.0))}});
}

Json balance_to_json(const DeclaredFund& declared, const Policy& policy, Facts& facts,
                     const Visibility& visibility) {
    Json currencies = Json::object();
    bool is_applied = true;
    for (const Fund& fund : declared.parts()) {
        if (!visibility.shows(fund)) continue;
        const auto standing = standing_of(policy, fund, facts);
        if (!fund.is_budget()) {
            const double deposited = declared.funds->in(fund.currency)->deposited(facts.now());
            is_applied &=
                standing && std::abs(standing->granted - deposited) * minutes_per_hour < 1;
        }
        is_applied &= standing.has_value();
        if (!standing) continue;
        Json figures = figures_to_json(*standing, facts.held(policy, fund, Precision::exact),
                                       declared.funds->overdraft && fund.member.empty());
        if (fund.member.empty()) {
            currencies.set(fund.currency, figures.set("users", Json::object()));
        } else {
            currencies[fund.currency]["users"].set(fund.member, figures);
        }
    }
    return Json::object({{"kind", declared.kind()},
                         {"name", declared.name()},
                         {core_hours, currencies[core_hours]},
                         {gpu_hours, currencies[gpu_hours]},
                         {"currencies", currencies},
                         {"applied", is_applied}});
}

}  // namespace

Json refusal_to_show(const std::string& reason) { return Json::object({{"refusal", reason}}); }

Result<std::string> choose_statement(const Policy& policy, Facts& facts, const Viewer& viewer,
                                     StatementRequest& request) {
    std::string& name = request.account;
    if (name.empty()) {
        const Names own = lineage(policy, effective_account({}, facts), facts);
        if (own.empty()) return failure("name an account, since you have none with a budget");
        const auto payer = std::ranges::find_if(own, [&](const auto& one) {
            return policy.index->account(one) != nullptr && policy.index->account(one)->budget;
        });
        name = payer != own.end() ? *payer : own.front();
    }
    name = policy.index->current_name(name);
    if (!facts.account(name) && policy.index->account(name) == nullptr)
        return failure("there is no account '{}'", name);
    if (viewer.oversees(name)) return "";
    if (contains(accounts_drawn_on(policy, facts), name)) return facts.user_name();
    return failure("you are neither a member nor a coordinator of account {}", name);
}

Names accounts_drawn_on(const Policy& policy, Facts& facts) {
    Names all;
    const Membership* membership = facts.membership();
    for (const auto& account : membership != nullptr ? names_of(membership->accounts) : Names()) {
        for (const auto& name : lineage(policy, account, facts)) add_once(all, name);
    }
    return all;
}

Json balance_report(const Policy& policy, Facts& facts, const BalanceRequest& request,
                    const Viewer& viewer) {
    const Visibility visibility(policy, facts, viewer);
    Names accounts;
    for (const auto& given : request.accounts) {
        const std::string name = policy.index->current_name(given);
        add_once(accounts, name);
        if (!visibility.shows({Fund::Kind::budget, name}))
            return refusal_to_show(
                fmt::format("PrivateData=usage hides the budget of account {}", name));
        if (facts.account(name) || policy.index->account(name) != nullptr) continue;
        const auto guess =
            viewer.is_kept_from_usage ? "" : did_you_mean(name, names_of(policy.site.accounts));
        return refusal_to_show(
            fmt::format("there is no account '{}'{}", name, guess.empty() ? "" : "; " + guess));
    }
    const Membership* membership = facts.membership();
    const bool all =
        request.all || (accounts.empty() && (facts.user_name() == "root" || membership == nullptr));
    if (accounts.empty() && !all) {
        accounts = names_of(membership->accounts);
        for (const auto& account : policy.site.accounts) {
            if (contains(account.coordinators, facts.user_name())) add_once(accounts, account.name);
        }
    }
    Json balances = Json::array();
    for (const auto& declared : declared_funds(policy.site)) {
        const auto is_served = [&](const auto& account) {
            return serves(declared, account, policy, facts);
        };
        if ((all || std::ranges::any_of(accounts, is_served)) && visibility.shows(declared.fund))
            balances.push(balance_to_json(declared, policy, facts, visibility));
    }
    const auto settlement = policy.index->has_budgets() ? facts.settlement() : std::nullopt;
    return Json::object(
        {{"balances", balances},
         {"settlement", settlement ? settlement_to_json(*settlement, facts.now()) : Json()},
         {"timezone", policy.settings.timezone.name()}});
}

UsageReport UsageReport::of(const Policy& policy, Facts& facts, const Viewer& viewer) {
    const Visibility visibility(policy, facts, viewer);
    UsageReport report{.is_partial = viewer.is_kept_from_usage, .settlement = facts.settlement()};
    for (const auto& declared : declared_funds(policy.site)) {
        for (const Fund& fund : declared.parts()) {
            const auto standing =
                visibility.shows(fund) ? standing_of(policy, fund, facts) : std::nullopt;
            if (standing)
                report.funds[fund] = {facts.usage(fund).value(),
                                      facts.held(policy, fund, Precision::exact), standing->granted,
                                      standing->since.value_or(Instant())};
        }
    }
    return report;
}

Json UsageReport::to_json(Instant now) const {
    Json all = Json::array();
    for (const auto& [fund, entry] : funds)
        all.push(fund_to_json(fund)
                     .set("limit", entry.usage.limit)
                     .set("spent", spending_to_json(entry.usage.spent))
                     .set("running", entry.held.running)
                     .set("queued", entry.held.queued)
                     .set("granted", entry.granted)
                     .set("since", unix_seconds(entry.since)));
    return Json::object(
        {{"funds", all},
         {"partial", is_partial},
         {"settlement", settlement ? settlement_to_json(*settlement, now) : Json()}});
}

UsageReport UsageReport::from_json(const Json& json) {
    UsageReport report{.is_partial = json["partial"].boolean().value_or(false),
                       .settlement = settlement_in(json["settlement"])};
    for (const auto& item : json["funds"].items()) {
        const auto amount = [&](const char* key) { return item[key].number().value_or(0); };
        report.funds[fund_in(item)] = {{item["limit"].number(), spending_in(item["spent"])},
                                       {amount("running"), amount("queued")},
                                       amount("granted"),
                                       instant_in(item["since"])};
    }
    return report;
}

}  // namespace slurmgate
