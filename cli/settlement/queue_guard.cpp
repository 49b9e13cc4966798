// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/queue_guard.hpp"

#include "bridge/api/memory.hpp"
#include "bridge/facts/hold_mark.hpp"
#include "bridge/facts/queue.hpp"
#include "bridge/facts/runs.hpp"
#include "cli/settlement/user_names.hpp"
#include "cli/slurm/queue.hpp"

namespace slurmgate {
namespace {

using bridge::HoldMark;

// A job that is covered now may start at any time before the next pass.
constexpr std::chrono::minutes until_next_pass{1};

std::optional<HoldMark> mark_of(const slurm_job_info_t& info) {
    return HoldMark::in(bridge::view_of(info.admin_comment));
}

class QueueGuard {
  public:
    QueueGuard(const Policy& policy, const Totals& totals, Facts& facts, bool may_release,
               GuardOutcome& outcome)
        : policy_(policy),
          totals_(totals),
          facts_(facts),
          counter_(policy, totals, facts, [this](uid_t uid) { return names_.of(uid); }),
          may_release_(may_release),
          outcome_(outcome) {}

    void run(const job_info_msg_t& jobs) && {
        std::vector<const slurm_job_info_t*> pending;
        for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
            add_to(outcome_.held, counter_.started(info));
            if (bridge::is_pending(info)) pending.push_back(&info);
        }
        outcome_.price_fault = counter_.price_fault();
        // Those that the plugin admitted come first, in the order in which it did.
        std::ranges::sort(pending, {}, [](const auto* info) {
            return std::tuple(mark_of(*info).has_value(), info->restart_cnt > 0, info->submit_time,
                              info->job_id);
        });
        for (const auto* info : pending) judge(*info);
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

    /// Nullopt if the job is covered, and then it holds its charges.
    std::optional<Lack> take(const slurm_job_info_t& info, const Job& job) {
        Charges charges = counter_.queued(info, job);
        std::erase_if(charges,
                      [](const auto& one) { return !one.first.is_budget() || one.second == 0; });
        if (charges.empty() || policy_.settings.mode == Mode::audit) return std::nullopt;
        ExpectedUse use = bridge::expected_use_of(policy_, info, job, facts_);
        use.start = std::max(use.start, facts_.now() + until_next_pass);
        for (const auto& [fund, amount] : charges) {
            const Standing& now = standing(fund);
            // It keeps its place, although later jobs have gone into the overdraft.
            const bool was_covered = info.restart_cnt == 0 && !mark_of(info) &&
                                     instant_of(info.submit_time) >= now.since.value_or(Instant());
            use.amount = amount;
            if (const auto shortfall =
                    find_shortfall(now, use, outcome_.held[fund],
                                   was_covered || may_overdraw(policy_, fund, job.qos)))
                return Lack{fund, *shortfall};
        }
        add_to(outcome_.held, charges);
        return std::nullopt;
    }

    std::string reason_for(const Lack& lack) const {
        const std::string name = describe(policy_, lack.fund);
        if (!lack.shortfall.after) return name + " does not cover it";
        return fmt::format("{} does not cover what it would use after {}", name,
                           policy_.settings.timezone.to_text(*lack.shortfall.after));
    }

    bool move_to_overdraft(const slurm_job_info_t& info, const Job& job, const Lack& lack) {
        const auto& overdraft = declared_for(policy_, lack.fund).overdraft;
        if (!overdraft || may_overdraw(policy_, lack.fund, job.qos)) return false;
        const Route route{job.partitions, overdraft->qos, job.account};
        if (take(info, route.given_to(job))) return false;
        // Slurm refuses a QOS that the job's partition or time limit rules out.
        if (!reroute({.id = info.job_id, .job = job}, route)) return false;
        outcome_.actions.push_back(
            {bridge::label_of(info), "moved",
             fmt::format("to QOS {}, since {}", route.qos, reason_for(lack))});
        return true;
    }

    /// Nullopt if it may start, perhaps after a move to the overdraft.
    std::optional<std::string> why_hold(const slurm_job_info_t& info) try {
        const Job job = bridge::costed_job(info);
        const auto lack = take(info, job);
        if (!lack || move_to_overdraft(info, job, *lack)) return std::nullopt;
        return reason_for(*lack);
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
            if (!old || !may_release_) return;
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
    Facts& facts_;
    bridge::CommitmentCounter counter_;
    bool may_release_;
    GuardOutcome& outcome_;
    UserNames names_;
    std::unordered_map<Fund, Standing> standings_;
};

}  // namespace

void guard_queue(const Policy& policy, const Totals& totals, const job_info_msg_t& jobs,
                 Facts& facts, bool may_release, GuardOutcome& outcome) {
    outcome.held.clear();
    QueueGuard(policy, totals, facts, may_release, outcome).run(jobs);
}

}  // namespace slurmgate
