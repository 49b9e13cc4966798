// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/plan/plan.hpp"
#include "cli/commands/commands.hpp"
#include "cli/output/progress.hpp"
#include "cli/slurm/paths.hpp"
#include "common/policy/policy.hpp"
#include "common/policy/rule.hpp"

namespace slurmgate {
namespace {

/// True for a policy that only describes the cluster as it is, such as an imported one, before the
/// first `apply`. That does not count as drift.
bool only_awaits_first_apply(const Policy& policy, const Plan& plan) {
    return !plan.was_applied() && policy.rulebook->rules.empty() &&
           partitions_in(plan.generated.text).empty() && !plan.changes_database() &&
           plan.partitions.empty();
}

Result<Exit> plan_policy(Invocation& invocation) {
    const auto policy = invocation.load_policy();
    if (!policy) return policy.error();
    Diagnostics diagnostics;
    Progress progress;
    progress.announce("comparing the policy with the cluster");
    auto plan = make_plan(**policy, PlanOptions::of(invocation), diagnostics);
    progress.announce("");
    if (plan && !diagnostics.has_errors()) {
        if (only_awaits_first_apply(**policy, *plan)) {
            diagnostics.warning({}, "no policy has been applied here yet",
                                "the first apply also sets " + join(plan->added_lines(), " "));
            plan->old_text = plan->generated.text;
        } else if (plan->was_applied() && !plan->is_included()) {
            diagnostics.warning({}, fmt::format("{} lacks the line 'Include {}'", slurm_conf_path(),
                                                generated_conf_name));
        }
        if (!plan->running && !plan->generated.partitions.empty())
            diagnostics.warning({}, "slurmctld is down, so its partitions were not compared");
    }
    invocation.report(diagnostics);
    if (!plan) return tl::make_unexpected(plan.error());
    if (diagnostics.has_errors())
        return invocation.fail(Exit::finding, "the policy cannot be applied to this cluster");

    show_plan(*plan, invocation);
    Diagnostics harm;
    check_harm(*plan, harm);
    invocation.report(harm);
    const bool drift = !plan->is_empty() || !plan->held_back().empty();
    invocation.document.set("drift", drift);
    if (harm.has_errors()) return invocation.fail(Exit::finding, "apply would refuse this");
    if (!drift) invocation.print("Nothing to change.\n");
    return drift ? Exit::finding : Exit::fine;
}

}  // namespace

Command plan_command() {
    return {
        .name = "plan",
        .help =
            "Show what apply would change, and what that does to jobs; exit 1 if there is anything",
        .parameters = PlanOptions::parameters(),
        .run = plan_policy};
}

}  // namespace slurmgate
