// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/statement/statement.hpp"

#include "cli/commands/statement/view.hpp"
#include "cli/pages/csv_line.hpp"
#include "cli/pages/html_file.hpp"
#include "cli/slurm/ask_plugin.hpp"
#include "cli/slurm/paths.hpp"
#include "cli/slurm/state_directory.hpp"
#include "common/base/state_files.hpp"
#include "common/explain/query.hpp"
#include "common/load/load.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {
namespace {

Result<Json> statement_from_plugin(const StatementRequest& request) {
    const auto reply = ask_plugin(query::for_statement(request));
    if (!reply) return failure("the controller cannot give the statement: {}", reply.error());
    return query::checked(*reply);
}

// Root on the controller needs no running slurmctld, and has no limit on the lines.
std::optional<Result<Json>> statement_from_files(StatementRequest request,
                                                 const std::string& policy_path) {
    const auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf) return std::nullopt;
    const StateDirectory directory(*conf);
    const auto totals = directory.totals().value_or(std::nullopt);
    DiskSources disk;
    Diagnostics unreported;
    const auto policy = totals ? load_policy(policy_path, disk, unreported) : nullptr;
    if (!policy) return std::nullopt;
    request.account = policy->index->current_name(request.account);
    if (policy->index->account(request.account) == nullptr) return std::nullopt;
    const StateDirectory::AsOwner owner(directory);
    return make_statement(*policy, directory.file(state_files::ledger), *totals, request, {},
                          current_instant());
}

void print_statement(const StatementView& view, const Invocation& invocation) {
    if (invocation.has("--csv")) {
        Strings headings;
        for (const auto& column : view.columns(true)) headings.push_back(column.heading);
        invocation.print("{}", reporting::csv_line(headings));
        for (const auto& row : view.rows(true)) invocation.print("{}", reporting::csv_line(row));
        return;
    }
    Table table(view.columns(false));
    for (const auto& row : view.rows(false)) table.add(row);
    invocation.print("{}. {}\n\n{}", printable(view.title()), printable(view.scope()),
                     table.to_text());
    for (const auto& [currency, budget] : view.json()["budget"].members())
        invocation.print("\n{}\n", view.outlook(currency));
    if (const std::string lag = view.lag(); !lag.empty())
        invocation.print("Note: {}.\n", printable(lag));
}

Result<Exit> statement(Invocation& invocation) {
    const StatementRequest request{
        lower(invocation.value("ACCOUNT").value_or("")), invocation.value("--from").value_or(""),
        invocation.value("--until").value_or(""), lower(invocation.value("--by").value_or("user"))};
    if (invocation.has("--csv") && invocation.json)
        return failure("choose one of --csv and --json");
    const auto read = statement_from_files(request, invocation.policy_path);
    const auto made = read ? *read : statement_from_plugin(request);
    if (!made) return failure("{}", printable(made.error()));
    if (const auto refusal = (*made)["refusal"].text())
        return invocation.fail(Exit::finding, printable(*refusal));
    for (const auto& [key, value] : made->members()) invocation.document.set(key, value);
    const StatementView view(*made);
    const auto path = invocation.value("--html");
    if (!path || invocation.has("--csv")) print_statement(view, invocation);
    if (!path) return Exit::fine;
    return reporting::write_page(*path, statement_page(view)).map([&] {
        if (!invocation.has("--csv")) invocation.print("Wrote {}.\n", printable(*path));
        return Exit::fine;
    });
}

}  // namespace

Command statement_command() {
    using Kind = Parameter::Kind;
    return {
        .name = "statement",
        .help = "Show what an account's runs were charged",
        .parameters =
            {{Kind::positional, "ACCOUNT",
              "The account (default: the one that pays for your jobs)"},
             {Kind::option, "--from", "Its start (default: that of the current period)", "DATE"},
             {Kind::option, "--until", "The first instant after it (default: now)", "DATE"},
             {Kind::option, "--by", "A line for each user, job or month (default: user)", "WHAT"},
             {Kind::flag, "--csv", "Print the lines for a spreadsheet"},
             {Kind::option, "--html", "Write one self-contained page with a plot", "FILE"}},
        .run = statement};
}

}  // namespace slurmgate
