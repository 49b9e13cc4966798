// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/commands.hpp"
#include "cli/invocation/facts_options.hpp"
#include "cli/output/table.hpp"
#include "common/decide/charges.hpp"
#include "common/policy/declared_funds.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

// Whether a job under that account could draw on the fund.
bool serves(const DeclaredFund& declared, const std::string& account, const Policy& policy,
            Facts& facts) {
    if (declared.fund.kind == Fund::Kind::budget)
        return contains(lineage(policy, account, facts), declared.fund.name);
    if (declared.owner != nullptr)
        return contains(declared.owner->allocation->partition.accounts, account);
    const Account* known = policy.index->account(account);
    return known == nullptr || contains(known->qos, declared.fund.name);
}

class BalanceTable {
  public:
    BalanceTable(const Policy& policy, Facts& facts) : policy_(policy), facts_(facts) {}

    void add(const DeclaredFund& declared) {
        const auto& [fund, funds, owner] = declared;
        const char* kind = declared.kind();
        const std::string& name = declared.name();
        const Balance balance = facts_.balance(fund).value_or(Balance());
        auto json = Json::object({{"kind", kind}, {"name", name}});
        for (const auto& resource : fund_resources) {
            json.set(resource.key, balance.*resource.counter
                                       ? add_row(kind, name, resource, *(balance.*resource.counter),
                                                 queued(fund).*resource.minutes)
                                       : Json());
        }
        const auto hours = funds->total(facts_.now());
        const auto is_applied = [](std::optional<double> deposited,
                                   const std::optional<Counter>& counter) {
            return deposited ? counter && counter->limit == whole_minutes(*deposited) : !counter;
        };
        const bool applied =
            is_applied(hours.cores, balance.cores) && is_applied(hours.gpus, balance.gpus);
        if (!applied) unapplied_.push_back(fmt::format("{} {}", kind, name));
        funds_.push_back(json.set("applied", applied));
    }

    void print(Invocation& invocation) const {
        invocation.document.set("balances", funds_);
        invocation.print("{}", funds_.empty() ? "No bank or budget applies.\n" : table_.to_text());
        for (const auto& name : unapplied_) {
            invocation.print("Note: the policy's deposits for {} wait for 'slurmgate apply'.\n",
                             name);
        }
    }

  private:
    Charge queued(const Fund& fund) {
        const Charges& all = facts_.queued(policy_, Precision::exact);
        return all.contains(fund) ? all.at(fund) : Charge();
    }

    Json add_row(const char* kind, const std::string& name, const Resource& resource,
                 const Counter& counter, double waiting) {
        const double free = std::max(counter.left() - waiting, 0.0);
        table_.add({name, kind, std::string(resource.unit), hours_text(counter.limit),
                    hours_text(counter.used), hours_text(counter.running + waiting),
                    hours_text(free)});
        const auto hours = [](double minutes) { return Json(minutes / minutes_per_hour); };
        return Json::object({{"deposited", hours(counter.limit)},
                             {"used", hours(counter.used)},
                             {"committed", hours(counter.running + waiting)},
                             {"running", hours(counter.running)},
                             {"queued", hours(waiting)},
                             {"free", hours(free)}});
    }

    static constexpr auto right = Table::Align::right;

    const Policy& policy_;
    Facts& facts_;
    Table table_{{{"NAME"},
                  {"KIND"},
                  {"UNIT"},
                  {"DEPOSITED", right},
                  {"USED", right},
                  {"COMMITTED", right},
                  {"FREE", right}}};
    std::vector<Json> funds_;
    Names unapplied_;
};

Result<Exit> show_balances(const Policy& policy, Facts& facts, Invocation& invocation) {
    Names accounts = split(
        lower(join(invocation.values("ACCOUNT")) + "," + join(invocation.values("--account"))));
    for (auto& name : accounts) {
        name = policy.index->declared_name(name);
        if (facts.account(name) || policy.index->account(name) != nullptr) continue;
        const auto guess = did_you_mean(name, names_of(policy.site.accounts));
        return invocation.fail(Exit::finding,
                               fmt::format("there is no account '{}'{}", printable(name),
                                           guess.empty() ? "" : "; " + guess));
    }
    const Membership* membership = facts.membership();
    const bool all = invocation.has("--all") ||
                     (accounts.empty() && (facts.user_name() == "root" || membership == nullptr));
    if (accounts.empty() && !all) accounts = names_of(membership->accounts);

    BalanceTable balances(policy, facts);
    for (const auto& declared : declared_funds(policy.site)) {
        const auto is_served = [&](const auto& account) {
            return serves(declared, account, policy, facts);
        };
        if (all || std::any_of(accounts.begin(), accounts.end(), is_served)) balances.add(declared);
    }
    balances.print(invocation);
    return Exit::fine;
}

Result<Exit> balance(Invocation& invocation) {
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    return with_chosen_facts(**policy, invocation, [&](Facts& facts) {
        return show_balances(**policy, facts, invocation);
    });
}

}  // namespace

Command balance_command() {
    using Kind = Parameter::Kind;
    auto parameters = facts_parameters();
    parameters.insert(
        parameters.begin(),
        {{Kind::positionals, "ACCOUNT", "Show what these accounts draw on (default: yours)"},
         {Kind::repeatable, "--account", "The same, as an option", "ACCOUNT"},
         {Kind::flag, "--all", "Show every bank and budget (default for root)"}});
    return {.name = "balance",
            .help = "Show what banks and budgets hold: deposited, used, committed and free",
            .parameters = parameters,
            .run = balance};
}

}  // namespace slurmgate
