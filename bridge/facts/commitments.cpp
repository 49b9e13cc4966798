// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/commitments.hpp"

#include <span>

#include "bridge/api/memory.hpp"
#include "bridge/facts/hold_mark.hpp"
#include "bridge/facts/queue.hpp"
#include "bridge/facts/runs.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate::bridge {
namespace {

std::optional<std::chrono::seconds> time_limit_of(const slurm_job_info_t& info) {
    if (info.time_limit >= NO_VAL) return std::nullopt;
    return std::chrono::minutes(info.time_limit);
}

// A job keeps its request when it shrinks.
Run as_requested(const slurm_job_info_t& info, const Layout* layout, Instant now) {
    slurm_job_info_t before = info;
    before.tres_alloc_str = info.tres_req_str;
    return run_so_far(before, layout, now).run;
}

}  // namespace

// A look-up can be slow, and most jobs need none.
std::string CommitmentCounter::owner_of(const slurm_job_info_t& info) const {
    if (!charges_by_user(policy_)) return "";
    const auto has_shares = [&](const std::string& name) {
        const Account* account = policy_.index->account(name);
        return account != nullptr && account->budget && !account->budget->members.empty();
    };
    const bool matters =
        (policy_.prices && policy_.prices->reads(RunInput::user)) ||
        std::ranges::any_of(lineage(policy_, lower(view_of(info.account)), facts_), has_shares);
    return matters ? name_of_(info.user_id) : "";
}

Charges CommitmentCounter::of_this_run(const slurm_job_info_t& info,
                                       const std::vector<Fund>& budgets) {
    SettledRun whole = run_so_far(info, facts_.layout(), facts_.now());
    const auto limit = time_limit_of(info);
    double share_to_come = 0;
    if (!has_ended(info) && limit && limit->count() > whole.seconds) {
        const auto to_come = *limit - std::chrono::seconds(whole.seconds);
        share_to_come = static_cast<double>(to_come.count()) / static_cast<double>(limit->count());
        whole.seconds = limit->count();
        whole.end = facts_.now() + to_come;
    }
    Charges charges;
    if (whole.seconds <= 0) return charges;
    const auto price = [&](Run run, std::int64_t seconds, const Fund& fund) {
        run.account = policy_.index->current_name(run.account);
        run.user = owner_of(info);
        run.hours = hours_in(seconds);
        return has_ended(info) ? price_of(policy_, fund.currency, run)
                               : dearest_price(policy_, fund.currency, run);
    };
    for (const Fund& fund : budgets) {
        const FundTotal* total = totals_.find(policy_, fund);
        double& amount = charges[fund] =
            price(whole.run, whole.seconds, fund) *
            std::max(share_to_come,
                     whole.share_between(total != nullptr ? total->counted_until : Instant(),
                                         Instant::max()));
        // Only slurmdbd knows the run before a resize.
        if (info.resize_time > info.start_time &&
            instant_of(info.resize_time) >= totals_.settlement.until)
            amount += price(as_requested(info, facts_.layout(), facts_.now()),
                            info.resize_time - info.start_time, fund);
    }
    return charges;
}

// In time limits. Only slurmdbd knows the runs before a requeue, so each may have been a full one.
double CommitmentCounter::earlier_runs(const slurm_job_info_t& info) const {
    const bool is_being_requeued = is_pending(info) && (info.job_state & JOB_COMPLETING) != 0;
    const auto unsettled = (is_being_requeued ? facts_.now() : instant_of(info.submit_time)) -
                           totals_.settlement.until;
    const auto limit = time_limit_of(info);
    if (info.restart_cnt == 0 || unsettled.count() < 0 || !limit || limit->count() == 0) return 0;
    return std::min<double>(info.restart_cnt, 1 + static_cast<double>(unsettled.count()) /
                                                      static_cast<double>(limit->count()));
}

Charges CommitmentCounter::started(const slurm_job_info_t& info) {
    const double earlier = earlier_runs(info);
    const bool is_open =
        !is_pending(info) && !(has_ended(info) && totals_.settled.contains(key_of(info)));
    if (!policy_.index->has_budgets() || (!is_open && earlier == 0)) return {};
    const Names accounts = lineage(policy_, lower(view_of(info.account)), facts_);
    if (funds_of(policy_, accounts, "", "", "").empty()) return {};
    Charges charges;
    try {
        if (is_open)
            charges = of_this_run(info, funds_of(policy_, accounts, "", "", owner_of(info)));
    } catch (const expr::EvaluationError& error) {
        price_fault_ = fmt::format("job {} has no price: {}", label_of(info), error.what());
    }
    if (earlier == 0) return charges;
    Job one_task = costed_job(info);
    one_task.array.clear();
    for (const auto& [fund, amount] : queued_if_priced(info, one_task)) {
        if (fund.is_budget()) charges[fund] += amount * earlier;
    }
    return charges;
}

Charges CommitmentCounter::queued(const slurm_job_info_t& info, const Job& job) {
    return charges_of(policy_, job, Outcome::dearest, owner_of(info), facts_);
}

// `settle` holds such a job, and reports the price.
Charges CommitmentCounter::queued_if_priced(const slurm_job_info_t& info, const Job& job) {
    try {
        return queued(info, job);
    } catch (const expr::EvaluationError&) {
        return {};
    }
}

// A job that costs more than a fund has left must not block all others. It may come from an exempt
// user, or from before a withdrawal.
bool CommitmentCounter::could_never_start(const slurm_job_info_t& info, const Job& job,
                                          const Charges& charges) {
    ExpectedUse use = expected_use_of(policy_, info, job, facts_);
    return std::ranges::any_of(charges, [&](const auto& charge) {
        const auto& [fund, amount] = charge;
        const auto [standing, is_new] = standings_.try_emplace(fund);
        if (is_new) standing->second = standing_of(policy_, fund, facts_);
        // Slurm starts the tasks that a bank covers, while `settle` holds all that wait.
        const bool is_by_task = !fund.is_budget() || !HoldMark::in(view_of(info.admin_comment));
        use.amount = amount / static_cast<double>(is_by_task ? array_size(job) : 1);
        return standing->second && amount > 0 && find_shortfall(*standing->second, use, 0, true);
    });
}

Commitments CommitmentCounter::count(const job_info_msg_t& jobs, bool with_budgets) {
    Commitments commitments;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        for (const auto& [fund, amount] : with_budgets ? started(info) : Charges())
            commitments[fund].running += amount;
        if (!is_pending(info)) continue;
        Job job = costed_job(info);
        Charges largest;
        for (const auto& qos : job.qos.empty() ? Names{""} : split(job.qos)) {
            job.qos = qos;
            Charges charges = queued_if_priced(info, job);
            if (!with_budgets)
                std::erase_if(charges, [](const auto& one) { return one.first.is_budget(); });
            if (!charges.empty() && !could_never_start(info, job, charges))
                raise_to(largest, charges);
        }
        for (const auto& [fund, amount] : largest) commitments[fund].queued += amount;
    }
    return commitments;
}

ExpectedUse expected_use_of(const Policy& policy, const slurm_job_info_t& info, const Job& job,
                            Facts& facts) {
    const bool has_begin = info.eligible_time < static_cast<std::time_t>(NO_VAL);
    return {.start = std::max(facts.now(), instant_of(has_begin ? info.eligible_time : 0)),
            .time = granted_time(policy, job, facts)};
}

}  // namespace slurmgate::bridge
