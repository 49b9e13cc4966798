// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/holds.hpp"

#include <span>

#include "bridge/api/memory.hpp"
#include "bridge/facts/queue.hpp"
#include "bridge/facts/runs.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"

namespace slurmgate::bridge {
namespace {

constexpr std::string_view mark_start = "[held by slurmgate";
constexpr std::string_view mark_of_user = " and its owner";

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

std::string HoldCounter::owner_of(const slurm_job_info_t& info) const {
    return charges_by_user(policy_) ? name_of_(info.user_id) : "";
}

Charges HoldCounter::of_this_run(const slurm_job_info_t& info, const std::vector<Fund>& budgets) {
    SettledRun whole = run_so_far(info, facts_.layout(), facts_.now());
    const auto limit = time_limit_of(info);
    if (!has_ended(info) && limit) {
        whole.seconds = std::max(whole.seconds, limit->count());
        whole.end = std::max(whole.end, whole.run.start + *limit);
        whole.run.state = "COMPLETED";
    }
    Charges charges;
    if (whole.seconds <= 0) return charges;
    const auto price = [&](Run run, std::int64_t seconds, const Fund& fund) {
        run.account = policy_.index->current_name(run.account);
        run.user = owner_of(info);
        run.hours = hours_in(seconds);
        return price_of(policy_, fund.currency, run);
    };
    for (const Fund& fund : budgets) {
        const FundTotal* total = totals_.find(policy_, fund);
        double& amount = charges[fund] =
            price(whole.run, whole.seconds, fund) *
            whole.share_between(total != nullptr ? total->counted_until : Instant(),
                                Instant::max());
        // Only slurmdbd knows the run before a resize.
        if (info.resize_time > info.start_time &&
            instant_of(info.resize_time) >= totals_.settlement.until)
            amount += price(as_requested(info, facts_.layout(), facts_.now()),
                            info.resize_time - info.start_time, fund);
    }
    return charges;
}

// In time limits. Only slurmdbd knows the runs before a requeue, so each may have been a full one.
double HoldCounter::earlier_runs(const slurm_job_info_t& info) const {
    const bool is_being_requeued = is_pending(info) && (info.job_state & JOB_COMPLETING) != 0;
    const auto unsettled = (is_being_requeued ? facts_.now() : instant_of(info.submit_time)) -
                           totals_.settlement.until;
    const auto limit = time_limit_of(info);
    if (info.restart_cnt == 0 || unsettled.count() < 0 || !limit || limit->count() == 0) return 0;
    return std::min<double>(info.restart_cnt, 1 + static_cast<double>(unsettled.count()) /
                                                      static_cast<double>(limit->count()));
}

Charges HoldCounter::started(const slurm_job_info_t& info) {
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
    } catch (const expr::EvaluationError&) {
        // `settle` reports that price.
        charges.clear();
    }
    if (earlier == 0) return charges;
    Job one_task = costed_job(info);
    one_task.array.clear();
    for (const auto& [fund, amount] : queued(info, one_task)) {
        if (fund.is_budget()) charges[fund] += amount * earlier;
    }
    return charges;
}

Charges HoldCounter::queued(const slurm_job_info_t& info, const Job& job) {
    try {
        return charges_of(policy_, job, Outcome::dearest, owner_of(info), facts_);
    } catch (const expr::EvaluationError&) {
        return {};
    }
}

// A job that costs more than a fund has left must not block all others. It may come from an exempt
// user, or from before a withdrawal.
bool HoldCounter::could_never_start(const slurm_job_info_t& info, const Job& job,
                                    const Charges& charges) {
    Draft draft = draft_of(policy_, info, job, facts_);
    return std::ranges::any_of(charges, [&](const auto& charge) {
        const auto& [fund, amount] = charge;
        const auto [standing, is_new] = standings_.try_emplace(fund);
        if (is_new) standing->second = standing_of(policy_, fund, facts_);
        // Slurm starts the tasks that a bank covers, while `settle` holds all that wait.
        const bool is_by_task = !fund.is_budget() || !HoldMark::in(view_of(info.admin_comment));
        draft.amount = amount / static_cast<double>(is_by_task ? array_size(job) : 1);
        return standing->second && amount > 0 && find_shortfall(*standing->second, draft, 0, true);
    });
}

Holds HoldCounter::count(const job_info_msg_t& jobs, bool with_budgets) {
    Holds holds;
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        for (const auto& [fund, amount] : with_budgets ? started(info) : Charges())
            holds[fund].running += amount;
        if (!is_pending(info)) continue;
        Job job = costed_job(info);
        Charges largest;
        for (const auto& qos : job.qos.empty() ? Names{""} : split(job.qos)) {
            job.qos = qos;
            Charges charges = queued(info, job);
            if (!with_budgets)
                std::erase_if(charges, [](const auto& one) { return one.first.is_budget(); });
            if (!charges.empty() && !could_never_start(info, job, charges))
                raise_to(largest, charges);
        }
        for (const auto& [fund, amount] : largest) holds[fund].queued += amount;
    }
    return holds;
}

Draft draft_of(const Policy& policy, const slurm_job_info_t& info, const Job& job, Facts& facts) {
    const bool has_begin = info.eligible_time < static_cast<std::time_t>(NO_VAL);
    return {.start = std::max(facts.now(), instant_of(has_begin ? info.eligible_time : 0)),
            .time = granted_time(policy, job, facts)};
}

std::optional<HoldMark> HoldMark::in(std::string_view comment) {
    const auto colon = comment.find(": ");
    const auto end = comment.find(']');
    if (!comment.starts_with(mark_start) || end == comment.npos || colon > end) return std::nullopt;
    return HoldMark{std::string(comment.substr(colon + 2, end - colon - 2)),
                    comment.substr(0, colon).ends_with(mark_of_user)};
}

std::string HoldMark::put(const std::optional<HoldMark>& mark, std::string_view comment) {
    if (in(comment)) comment = trim(comment.substr(comment.find(']') + 1));
    if (!mark) return std::string(comment);
    return fmt::format("{}{}: {}]{}{}", mark_start, mark->was_held_by_user ? mark_of_user : "",
                       mark->reason, comment.empty() ? "" : " ", comment);
}

}  // namespace slurmgate::bridge
