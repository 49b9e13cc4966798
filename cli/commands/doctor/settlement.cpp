// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/doctor/checks.hpp"
#include "cli/slurm/ask_plugin.hpp"
#include "common/explain/query.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate::doctor {

void check_settlement(const Setup& setup, Report& report) {
    constexpr std::string_view topic = "ledger";
    if (!setup.policy->index->has_funds()) return;
    // Another check reports a plugin that does not answer.
    const auto reply = ask_plugin(query::for_settlement()).and_then(query::checked);
    const auto settlement = reply ? settlement_in(*reply) : std::nullopt;
    if (!settlement) return;
    report.set("settlement", *reply);
    const std::string lag = describe_lag(*settlement, current_instant());
    if (lag.empty())
        return report.ok(topic, "it has all runs that ended before " +
                                    setup.policy->settings.timezone.to_text(settlement->until));
    report.problem(
        topic, lag,
        settlement->problem.empty() || settlement->until == Instant()
            ? "run 'slurmgate settle' on the controller, and see that slurmgate-settle.timer is "
              "active there"
            : "remove that cause; 'slurmgate settle' on the controller then exits with 0");
}

}  // namespace slurmgate::doctor
