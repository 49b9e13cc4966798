// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/early_starts.hpp"

#include "bridge/facts/hold_mark.hpp"
#include "bridge/facts/runs.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate {

std::optional<std::string> why_not_start_early(const Policy& policy, const slurm_job_info_t& job,
                                               const job_desc_msg_t& request,
                                               controller::ControllerFacts& facts) try {
    if (!policy.index->has_budgets() || !bridge::is_pending(job)) return std::nullopt;
    if (const auto mark = bridge::HoldMark::in(bridge::view_of(job.admin_comment));
        mark && releases(request))
        return "the job is released by itself once it is covered; it is held because " +
               mark->reason;
    if (job.restart_cnt == 0 || (request.begin_time == 0 && !releases(request)))
        return std::nullopt;
    const Job queued = bridge::costed_job(job);
    ExpectedUse use{.start = facts.now(), .time = granted_time(policy, queued, facts)};
    for (const auto& [fund, amount] :
         charges_of(policy, queued, Outcome::dearest, payer_name(policy, facts), facts)) {
        const auto standing =
            fund.is_budget() && amount > 0 ? standing_of(policy, fund, facts) : std::nullopt;
        if (!standing) continue;
        use.amount = amount;
        // The count has this job too, unless it could never start.
        const double others =
            std::max(facts.held(policy, fund, Precision::exact).total() - amount, 0.0);
        if (find_shortfall(*standing, use, others, may_overdraw(policy, fund, queued.qos)))
            return fmt::format("{} does not cover another run of this job just now",
                               describe(policy, fund));
    }
    return std::nullopt;
} catch (const std::runtime_error& error) {
    return error.what();
}

}  // namespace slurmgate
