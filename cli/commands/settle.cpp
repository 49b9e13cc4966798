// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "cli/commands/commands.hpp"
#include "cli/settlement/pass.hpp"
#include "cli/settlement/policy_in_force.hpp"
#include "cli/slurm/paths.hpp"
#include "common/base/state_files.hpp"

namespace slurmgate {
namespace {

Exit show_pass(const PassReport& report, const TimeZone& zone, Invocation& invocation) {
    Json actions = Json::array();
    for (const auto& note : report.notes) invocation.print("Note: {}\n", printable(note));
    for (const auto& [job, action, reason] : report.actions) {
        invocation.print("Job {} is {} {}.\n", job, action, printable(reason));
        actions.push(Json::object({{"job", job}, {"action", action}, {"reason", reason}}));
    }
    const Instant now = current_instant();
    invocation.document.set("settled", report.settled)
        .set("repriced", report.repriced)
        .set("jobs", actions)
        .set("notes", report.notes)
        .set("settlement", settlement_to_json(report.settlement, now));
    if (invocation.has("--reprice"))
        invocation.print("Changed the charge of {}.\n", counted(report.repriced, "run"));
    if (!invocation.has("--quiet"))
        invocation.print("Settled {}. The ledger has all that ended before {}.\n",
                         counted(report.settled, "run"), zone.to_text(report.settlement.until));
    Messages problems = report.problems;
    if (!report.settlement.problem.empty())
        problems.push_back(describe_lag(report.settlement, now));
    return problems.empty() ? Exit::fine
                            : invocation.fail(Exit::finding, printable(join(problems, "; ")));
}

Result<Exit> settle(Invocation& invocation) {
    // There is one ledger, and its charges are final.
    if (invocation.policy_path != installed_policy_path())
        return failure("settle charges by the installed policy alone; leave out -f");
    const auto has_nothing_to_do = [&](std::string_view why) {
        invocation.document.set("settlement", Json());
        if (!invocation.has("--quiet"))
            invocation.print("There is nothing to settle, since {}.\n", why);
        return Exit::fine;
    };
    const auto conf = read_slurm_conf(slurm_conf_path());
    if (!conf) return tl::make_unexpected(conf.error());
    const StateDirectory directory(*conf);
    if (!directory.is_reachable())
        return failure("{} is out of reach; run this as root on the controller", directory.path());
    if (access(invocation.policy_path.c_str(), F_OK) != 0 && !directory.has(state_files::totals))
        return has_nothing_to_do("no policy is installed");
    const auto policy = policy_in_force(directory);
    if (!policy) return tl::make_unexpected(policy.error());
    const TimeZone& zone = (*policy)->settings.timezone;
    PassOptions options{.rebuilds = invocation.has("--rebuild")};
    if (const auto date = invocation.value("--reprice")) {
        const auto from = zone.parse(*date);
        if (!from) return failure("--reprice: {}", printable(from.error()));
        options.reprices_from = *from;
    }
    if (!needs_settlement(**policy, directory))
        return has_nothing_to_do("the policy has no bank, budget or currency");
    return run_pass(**policy, *conf, options).map([&](const PassReport& report) {
        return show_pass(report, zone, invocation);
    });
}

}  // namespace

Command settle_command() {
    return {
        .name = "settle",
        .help = "Charge the runs that have ended to the ledger, and hold jobs that are not covered",
        .parameters = {{.name = "--rebuild",
                        .help = "Read all records again; replace a damaged or missing ledger"},
                       {Parameter::Kind::option, "--reprice",
                        "Charge the runs that ended after DATE at today's prices", "DATE"},
                       {.name = "--quiet", .help = "Say only what is changed or wrong"}},
        .run = settle};
}

}  // namespace slurmgate
