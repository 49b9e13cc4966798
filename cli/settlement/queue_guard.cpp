// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/queue_guard.hpp"

#include "bridge/api/memory.hpp"
#include "bridge/facts/hold_mark.hpp"
#include "bridge/facts/queue.hpp"
#include "bridge/facts/runs.hpp"
#include "cli/settlement/user_names.hpp"
#include "cli/slurm/live_facts.hpp"
#include "cli/slurm/queue.hpp"
#include "common/decide/overdraft.hpp"

namespace slurmgate {
namespace {

using bridge::HoldMark;

// A job that is covered now may start at any time before the next pass.
constexpr std::chrono::minutes until_next_pass{1};
// A run that is older has done too much work to lose.
constexpr std::chrono::minutes longest_run_taken_back{5};

std::optional<HoldMark> mark_of(const slurm_job_info_t& info) {
    return HoldMark::in(bridge::view_of(info.admin_comment));
}

class QueueGuard {
  public:
    QueueGuard(const Policy& policy, const Totals& totals, const GuardBasis& basis, Facts& facts,
               GuardOutcome& outcome)
        : policy_(policy),
          totals_(totals),
          basis_(basis),
          facts_(facts),
          counter_(policy, totals, facts, [this](uid_t uid) { return names_.of(uid); }),
          outcome_(outcome) {}

    void run(const job_info_msg_t& jobs) && {
        // The first have the cover that the plugin or an earlier pass found for them.
        std::vector<const slurm_job_info_t*> admitted;
        std::vector<const slurm_job_info_t*> others;
        for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
            if (has_started_unchecked(info)) {
                others.push_back(&info);
                continue;
            }
            add_to(outcome_.held, counter_.started(info));
            if (!bridge::is_pending(info)) continue;
            const bool is_counted =
                info.restart_cnt == 0 ||
                (!basis_.is_fresh && instant_of(info.submit_time) < totals_.listed);
            (is_counted && !mark_of(info) ? admitted : others).push_back(&info);
        }
        judge_in_order(admitted);
        raise_to(outcome_.held, basis_.least_held);
        judge_in_order(others);
        if (outcome_.price_fault.empty()) outcome_.price_fault = counter_.price_fault();
    }

  private:
    struct Lack {
        Fund fund;
        Shortfall shortfall;
    };

    const Standing& standing(const Fund& fund) {
        const auto [known, is_new] = standings_.try_emplace(fund);
        if (is_new) {
            known->second = standing_of(policy_, fund, facts_.now(), [&](const Fund& one) {
                                return totals_.usage(policy_, one);
                            }).value();
        }
        return known->second;
    }

    // Slurm's delay after a requeue usually leaves time for a pass, but not across an outage. A job
    // may also start just as it is being held.
    bool has_started_unchecked(const slurm_job_info_t& info) const {
        const bool is_unseen =
            info.restart_cnt > 0 && instant_of(info.submit_time) >= basis_.unchecked_since;
        return basis_.is_exact && (info.job_state & JOB_STATE_BASE) == JOB_RUNNING &&
               facts_.now() - instant_of(info.start_time) <= longest_run_taken_back &&
               (is_unseen || (info.priority == 0 && mark_of(info)));
    }

    void judge_in_order(std::vector<const slurm_job_info_t*>& jobs) {
        std::ranges::sort(jobs, {}, [](const auto* info) {
            return std::tuple(bridge::is_pending(*info), mark_of(*info).has_value(),
                              info->restart_cnt > 0, info->submit_time, info->job_id);
        });
        for (const auto* info : jobs) {
            if (bridge::is_pending(*info)) {
                judge(*info);
            } else {
                judge_started(*info);
            }
        }
    }

    /// Of the budgets, and only what is not free.
    Charges enforced(Charges charges) const {
        std::erase_if(charges, [&](const auto& one) {
            return !one.first.is_budget() || one.second == 0 ||
                   policy_.settings.mode == Mode::audit;
        });
        return charges;
    }

    std::optional<Lack> find_lack(const slurm_job_info_t& info, const Job& job,
                                  const Charges& charges) {
        if (charges.empty()) return std::nullopt;
        ExpectedUse use = bridge::expected_use_of(policy_, info, job, facts_);
        if (bridge::is_pending(info))
            use.start = std::max(use.start, facts_.now() + until_next_pass);
        for (const auto& [fund, amount] : charges) {
            const Standing& now = standing(fund);
            // It keeps its place, although later jobs have gone into the overdraft.
            const bool was_covered = info.restart_cnt == 0 && !mark_of(info) &&
                                     instant_of(info.submit_time) >= now.since.value_or(Instant());
            const bool overdraws =
                was_covered || !bridge::is_pending(info) || may_overdraw(policy_, fund, job.qos);
            use.amount = amount;
            if (const auto shortfall = find_shortfall(now, use, outcome_.held[fund], overdraws))
                return Lack{fund, *shortfall};
        }
        return std::nullopt;
    }

    std::string reason_for(const Lack& lack) const {
        const std::string name = describe(policy_, lack.fund);
        if (!lack.shortfall.after) return name + " does not cover it";
        return fmt::format("{} does not cover what it would use after {}", name,
                           policy_.settings.timezone.to_text(*lack.shortfall.after));
    }

    Result<Route> route_in_overdraft(const slurm_job_info_t& info, const Job& job,
                                     const std::string& qos) try {
        if (!has_rules_on_qos(policy_)) return Route{job.partitions, qos, job.account};
        const auto [owner, is_new] = owners_.try_emplace(info.user_id);
        if (is_new) owner->second = live_facts(names_.of(info.user_id), std::nullopt);
        if (!owner->second) return tl::make_unexpected(owner->second.error());
        return moved_to_overdraft(policy_, request_in(info), qos, **owner->second).map(Route::of);
    } catch (const std::runtime_error& error) {
        return failure("the rules cannot judge it: {}", error.what());
    }

    /// Fails with the reason to hold the job.
    Result<> move_to_overdraft(const slurm_job_info_t& info, const Job& job, const Lack& lack) {
        const std::string reason = reason_for(lack);
        const auto& overdraft = declared_for(policy_, lack.fund).overdraft;
        // A move is for good, so an estimate is no ground for it.
        if (!overdraft || may_overdraw(policy_, lack.fund, job.qos) || !basis_.least_held.empty())
            return tl::make_unexpected(reason);
        const auto barred = [&](const std::string& why) {
            return failure("{}, and its overdraft is in QOS {}, where {}", reason, overdraft->qos,
                           why);
        };
        const auto route = route_in_overdraft(info, job, overdraft->qos);
        if (!route) return barred(route.error());
        const Job moved = route->given_to(job);
        const Charges charges = enforced(counter_.queued(info, moved));
        if (find_lack(info, moved, charges)) return tl::make_unexpected(reason);
        // Slurm refuses a QOS that the job's partition or time limit rules out.
        if (const auto done = reroute({.id = info.job_id, .job = job}, *route); !done)
            return barred("Slurm refuses it: " + done.error());
        add_to(outcome_.held, charges);
        outcome_.actions.push_back(
            {bridge::label_of(info), "moved",
             fmt::format("to {}, since {}", route->to_text(Route::of(job)), reason)});
        return {};
    }

    /// Nullopt if it may start, perhaps after a move to the overdraft. It then holds its charges.
    std::optional<std::string> why_hold(const slurm_job_info_t& info) try {
        const Job job = bridge::costed_job(info);
        const Charges charges = enforced(counter_.queued(info, job));
        const auto lack = find_lack(info, job, charges);
        if (!lack) {
            add_to(outcome_.held, charges);
            return std::nullopt;
        }
        const auto moved = move_to_overdraft(info, job, *lack);
        return moved ? std::nullopt : std::optional(HoldMark::fitting(moved.error()));
    } catch (const expr::EvaluationError& error) {
        outcome_.price_fault =
            fmt::format("job {} has no price: {}", bridge::label_of(info), error.what());
        if (policy_.settings.mode == Mode::audit) return std::nullopt;
        return "the site's prices fail for it";
    }

    void judge(const slurm_job_info_t& info) {
        const auto old = mark_of(info);
        const auto reason = why_hold(info);
        const bool is_held = info.priority == 0;
        const bool is_held_by_admin = is_held && info.state_reason != WAIT_HELD_USER;
        if (!reason) {
            if (!old || !basis_.is_fresh) return;
            const Hold hold = old->was_held_by_user ? Hold::by_user : Hold::none;
            return change(info, is_held ? std::optional(hold) : std::nullopt, std::nullopt);
        }
        // An admin's hold is not for us to end.
        if (is_held_by_admin && !old) return;
        const HoldMark mark{*reason,
                            is_held && (!is_held_by_admin || old.value().was_held_by_user)};
        if (!is_held_by_admin || old.value().reason != mark.reason)
            change(info, Hold::by_admin, mark);
    }

    void judge_started(const slurm_job_info_t& info) {
        const Charges charges = counter_.started(info);
        const auto lack = find_lack(info, bridge::costed_job(info), enforced(charges));
        if (!lack || !take_back(info, reason_for(*lack))) add_to(outcome_.held, charges);
    }

    bool take_back(const slurm_job_info_t& info, const std::string& reason) {
        const std::string label = bridge::label_of(info);
        // A heterogeneous job is requeued as a whole.
        const std::uint32_t whole = info.het_job_id != 0 ? info.het_job_id : info.job_id;
        if (const auto done = requeued_.contains(whole) ? Result<>() : requeue_if_running(whole);
            !done) {
            outcome_.problems.push_back(
                fmt::format("job {} has started although {}, and cannot be requeued: {}", label,
                            reason, done.error()));
            return false;
        }
        requeued_.insert(whole);
        outcome_.actions.push_back({label, "requeued", "since it has started without cover"});
        change(info, Hold::by_admin, HoldMark{reason});
        return true;
    }

    void change(const slurm_job_info_t& info, std::optional<Hold> hold,
                const std::optional<HoldMark>& mark) {
        const std::string label = bridge::label_of(info);
        if (const auto done = set_hold(info.job_id, hold,
                                       HoldMark::put(mark, bridge::view_of(info.admin_comment)));
            !done) {
            outcome_.problems.push_back(fmt::format(
                "cannot {} job {}: {}", mark ? "hold" : "release", label, done.error()));
        } else {
            outcome_.actions.push_back({label, mark ? "held" : "released",
                                        mark ? "since " + mark->reason : "since it is covered"});
        }
    }

    const Policy& policy_;
    const Totals& totals_;
    const GuardBasis& basis_;
    Facts& facts_;
    bridge::CommitmentCounter counter_;
    GuardOutcome& outcome_;
    UserNames names_;
    std::set<std::uint32_t> requeued_;
    std::map<uid_t, Result<std::unique_ptr<Facts>>> owners_;
    std::unordered_map<Fund, Standing> standings_;
};

}  // namespace

void guard_queue(const Policy& policy, const Totals& totals, const GuardBasis& basis,
                 const job_info_msg_t& jobs, Facts& facts, GuardOutcome& outcome) {
    outcome.held.clear();
    QueueGuard(policy, totals, basis, facts, outcome).run(jobs);
}

}  // namespace slurmgate
