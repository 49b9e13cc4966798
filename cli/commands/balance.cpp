// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/invocation/facts_options.hpp"
#include "cli/output/table.hpp"
#include "cli/slurm/ask_plugin.hpp"
#include "cli/slurm/paths.hpp"
#include "common/explain/query.hpp"

namespace slurmgate {
namespace {

class BalanceTable {
  public:
    explicit BalanceTable(const Json& report)
        : zone_(TimeZone::named(report["timezone"].text().value_or("")).value_or(TimeZone())) {
        for (const auto& balance : report["balances"].items()) {
            const std::string name = balance["name"].text().value_or("");
            for (const auto& [currency, figures] : balance["currencies"].members()) {
                add(name, balance["kind"].text().value_or(""), currency, figures);
                for (const auto& [user, own] : figures["users"].members())
                    add(name + "/" + user, "member", currency, own);
            }
        }
    }

    // A column that no row needs is left out.
    std::string to_text() const {
        constexpr auto right = Table::Align::right;
        std::vector<Table::Column> columns{{"NAME"},          {"KIND"},
                                           {"UNIT"},          {"DEPOSITED", right},
                                           {"USED", right},   {"COMMITTED", right},
                                           {"FREE", right},   {"OVERDRAFT", right},
                                           {"LAPSES", right}, {"PERIOD ENDS"}};
        auto rows = rows_;
        for (auto at = std::ssize(columns) - 1; at >= 0 && !rows.empty(); --at) {
            if (!std::ranges::all_of(rows, [&](const Strings& row) { return row.at(at) == "-"; }))
                continue;
            columns.erase(columns.begin() + at);
            for (auto& row : rows) row.erase(row.begin() + at);
        }
        Table table(columns);
        for (const auto& row : rows) table.add(row);
        return table.to_text();
    }

  private:
    void add(const std::string& name, const std::string& kind, const std::string& currency,
             const Json& figures) {
        const auto amount = [&](const char* key) {
            return figures[key].text().value_or(amount_text(figures[key].number().value_or(0)));
        };
        const bool has_period = !figures["period_end"].is_null();
        rows_.push_back({name, kind, unit_of(currency), amount("deposited"), amount("used"),
                         amount("committed"), amount("free"),
                         figures["overdraft_free"].is_null() ? "-" : amount("overdraft_free"),
                         has_period && kind != "member" ? amount("lapses") : "-",
                         has_period ? zone_.to_text(instant_in(figures["period_end"])) : "-"});
    }

    TimeZone zone_;
    std::vector<Strings> rows_;
};

Exit show_balances(const Json& report, Invocation& invocation) {
    if (const auto refusal = report["refusal"].text())
        return invocation.fail(Exit::finding, printable(*refusal));
    const auto balances = report["balances"].items();
    invocation.document.set("balances", balances).set("settlement", report["settlement"]);
    invocation.print(
        "{}", balances.empty() ? "No bank or budget applies.\n" : BalanceTable(report).to_text());
    for (const auto& one : balances) {
        if (one["applied"].boolean() == true) continue;
        invocation.print("Note: the policy's deposits for {} {} wait for 'slurmgate {}'.\n",
                         one["kind"].text().value_or(""), one["name"].text().value_or(""),
                         one["kind"].text() == "budget" ? "deploy" : "apply");
    }
    const auto settlement = settlement_in(report["settlement"]);
    if (const auto lag = settlement ? describe_lag(*settlement, current_instant()) : "";
        !lag.empty())
        invocation.print("Note: {}. Jobs that have ended since may count as committed.\n",
                         printable(lag));
    return Exit::fine;
}

Result<Exit> balance_by_file(const BalanceRequest& request, Invocation& invocation) {
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    const bool sees_all =
        getuid() == 0 || invocation.has("--offline") || invocation.has("--cluster");
    return with_chosen_facts(**policy, invocation, [&](Facts& facts) {
        const Viewer viewer{.name = invocation.has("--user") ? "" : facts.user_name(),
                            .oversees = [&](const std::string&) { return sees_all; }};
        return show_balances(balance_report(**policy, facts, request, viewer), invocation);
    });
}

Result<Exit> balance(Invocation& invocation) {
    const BalanceRequest request{split(lower(join(invocation.values("ACCOUNT")) + "," +
                                             join(invocation.values("--account")))),
                                 invocation.has("--all")};
    const bool is_about_controller = invocation.policy_path == installed_policy_path() &&
                                     !invocation.has("--offline") && !invocation.has("--cluster") &&
                                     !invocation.has("--group");
    if (!is_about_controller) return balance_by_file(request, invocation);
    const auto user = chosen_unix_user(invocation);
    if (!user) return tl::make_unexpected(user.error());
    const auto reply = ask_plugin(query::for_balance(request, user->uid));
    // Banks are Slurm's own counters, and need no plugin.
    if (!reply && access(invocation.policy_path.c_str(), R_OK) == 0)
        return balance_by_file(request, invocation);
    const auto report = reply.and_then(query::checked);
    if (!report)
        return failure("the controller cannot give the balance: {}", printable(report.error()));
    invocation.report(Diagnostics());
    return show_balances(*report, invocation);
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
