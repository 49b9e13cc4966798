// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/submit_plugin.hpp"

#include <slurm/slurm_errno.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "common/base/state_files.hpp"
#include "common/decide/decide.hpp"
#include "common/explain/query.hpp"
#include "common/job/canonical.hpp"
#include "common/job/geometry.hpp"
#include "common/policy/site_index.hpp"
#include "job_submit/controller/components.hpp"
#include "job_submit/controller/configuration.hpp"
#include "job_submit/controller/memory.hpp"
#include "job_submit/controller/release.hpp"
#include "job_submit/early_starts.hpp"
#include "job_submit/queries.hpp"
#include "job_submit/request/job_desc.hpp"
#include "job_submit/request/pbs_job.hpp"
#include "job_submit/request/update_details.hpp"
#include "job_submit/state_watcher.hpp"

namespace slurmgate {
namespace {

constexpr uid_t root = 0;

/// sbatch, salloc and srun retry after EAGAIN, and after none of the others.
int code_for(Cause cause) {
    switch (cause) {
        case Cause::policy: return ESLURM_ACCESS_DENIED;
        case Cause::account: return ESLURM_INVALID_ACCOUNT;
        case Cause::qos: return ESLURM_INVALID_QOS;
        case Cause::partition: return ESLURM_INVALID_PARTITION_NAME;
        case Cause::time: return ESLURM_INVALID_TIME_LIMIT;
        case Cause::reservation: return ESLURM_RESERVATION_INVALID;
        case Cause::reservation_access: return ESLURM_RESERVATION_ACCESS;
        case Cause::size: return ESLURM_ACCOUNTING_POLICY;
        case Cause::nodes: return ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
        case Cause::request: return EINVAL;
        case Cause::busy: return EAGAIN;
        case Cause::error: break;
    }
    return ESLURM_INTERNAL;
}

Answer without_policy(std::string_view action, const std::string& reason) {
    return {ESLURM_SUBMISSIONS_DISABLED,
            {fmt::format("slurmgate has no valid policy, so only root may {} jobs; please tell the "
                         "administrators: {}",
                         action, reason)}};
}

/// Edits the request if the decision accepts it.
Answer carry_out(const Decision& decision, const Job& before, job_desc_msg_t& request,
                 RequestKind kind, controller::ControllerFacts& facts) {
    Answer answer{.messages = decision.warnings};
    if (decision.refusal) {
        answer.code = code_for(decision.refusal->cause);
        answer.messages.push_back(decision.refusal->message);
        return answer;
    }
    write_changes(before, decision.job, request, kind);
    finish_pbs_job(decision.job, request);
#if SLURM_VERSION_NUMBER >= SINCE_TASKS_CHANGED_FLAG
    // Without this flag, newer releases would ignore the number of tasks that was judged.
    if (kind == RequestKind::update && request.num_tasks != NO_VAL)
        request.bitflags |= TASKS_CHANGED;
#endif
    const auto arrival = kind == RequestKind::submit ? QueuedCharges::Arrival::later
                                                     : QueuedCharges::Arrival::at_once;
    if (auto ticket = facts.commit(decision.charges, arrival); !ticket.empty())
        add_admin_comment(std::move(ticket), request);
    return answer;
}

/// Lets the request pass in silence, whatever `judge` answers or throws.
template <class Judge>
Answer audit(uid_t caller, const Judge& judge) {
    guarded("audit", [&] {
        // Only what is refused before the policy sees it gets here; a decision is logged by itself.
        if (const Answer answer = judge(); !answer.messages.empty()) {
            log_line(LogLevel::info, fmt::format("audit: request of uid {}: would refuse it: {}",
                                                 caller, answer.messages.back()));
        }
    });
    return {};
}

/// Whether Slurm could replace the time limit that was judged, unless the request names it.
bool could_lose_time_limit(const job_desc_msg_t& request, const Update& update) {
    const bool is_rerouted =
        request.qos != nullptr || request.account != nullptr || request.partition != nullptr;
    return SLURM_VERSION_NUMBER >= SINCE_REROUTING_RESETS_TIME && is_rerouted && !update.started &&
           request.time_limit == NO_VAL;
}

bool may_update(const slurm_job_info_t& job, const job_desc_msg_t& request, uid_t caller) {
    return caller == job.user_id ||
           (controller::is_coordinator(caller, job.account) &&
            (request.account == nullptr || controller::is_coordinator(caller, request.account)));
}

/// Counts the time until its end as that of one hook.
class HookTimer {
  public:
    explicit HookTimer(Counters& counters) : counters_(counters) {}
    HookTimer(const HookTimer&) = delete;
    HookTimer& operator=(const HookTimer&) = delete;
    ~HookTimer() { counters_.count_hook(std::chrono::steady_clock::now() - start_); }

  private:
    Counters& counters_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

SubmitPlugin::SubmitPlugin()
    : watcher_(std::make_shared<Watcher>(WatcherSetup{
          .policy_path = bridge::take_text(slurm_get_extra_conf_path("slurmgate.yaml")),
          .archive_path = fmt::format("{}/{}", bridge::view_of(slurm_conf.state_save_location),
                                      state_files::policy),
          .slurm_user = slurm_conf.slurm_user_id,
          .cluster_facts = controller::check_release()})) {
    if (const auto& release = controller::check_release(); !release) {
        log_line(LogLevel::error, release.error());
    }
    watcher_->start();
    // slurmctld has become a daemon by now, so the threads are not lost to a fork.
    reloading_.emplace("slurmgate-load", Watcher::poll_period,
                       [watcher = watcher_] { watcher->poll(Watcher::Clock::now()); });
    watching_state_.emplace("slurmgate-state", StateWatcher::poll_period,
                            [state = std::make_shared<StateWatcher>(
                                 std::string(bridge::view_of(slurm_conf.state_save_location)),
                                 slurm_conf.slurm_user_id, caches_)] { state->poll(); });
    replying_.emplace("slurmgate-reply", SlowReplies::poll_period,
                      [replies = slow_replies_] { replies->work(); });
    upkeep_.emplace("slurmgate-index", controller::Accounts::upkeep_period,
                    [accounts = caches_.accounts] { accounts->keep_up(); });
}

bool SubmitPlugin::is_exempt(const Policy& policy, uid_t caller) {
    try {
        controller::ControllerFacts facts(caches_, policy, caller, caller);
        return slurmgate::is_exempt(policy, facts);
    } catch (const FactPending&) {
        return false;
    }
}

Json SubmitPlugin::status_reply(uid_t caller) const {
    if (caller != root && caller != slurm_conf.slurm_user_id)
        return query::error_reply("it tells its status only to root and SlurmUser");
    FundState& funds = *caches_.funds;
    const std::lock_guard lock(funds.mutex);
    return Json::object({{"status", watcher_->status().to_json()},
                         {"counts", counters_.counts().to_json()},
                         {"settlement", settlement_to_json(funds.settlement(), current_instant())},
                         {"totals", funds.totals ? funds.totals->serial : 0}});
}

// Always a refusal, so that no job comes of it. Out of line, since few requests need its stack.
[[gnu::noinline]] Answer SubmitPlugin::reply_to(std::string_view text, uid_t owner, uid_t caller) {
    const auto policy = watcher_->policy();
    const auto start = QueryThrottle::Clock::now();
    const auto query = query::parse(text);
    std::string reply;
    if (!query) {
        reply = query::error_reply(query.error()).compact();
    } else if (text == query::for_status().compact()) {
        reply = status_reply(caller).compact();
    } else if (caller != root && !throttle_.admits(caller, start)) {
        reply = query::pending_reply("the controller is busy with your other queries").compact();
    } else if (policy) {
        reply = answer_query(*query, *policy, owner, caller, caches_, *slow_replies_);
        throttle_.spend(caller, start, QueryThrottle::Clock::now());
    } else {
        reply =
            query::error_reply("the controller has no valid policy: " + policy.error()).compact();
    }
    return {.code = ESLURM_NOT_SUPPORTED, .reply = std::string(query::mark) + reply};
}

Answer SubmitPlugin::submit(job_desc_msg_t& request, uid_t caller) {
    if (request.script != nullptr &&
        std::strncmp(request.script, query::mark.data(), query::mark.size()) == 0)
        return reply_to(request.script + query::mark.size(), request.user_id, caller);
    const HookTimer timer(counters_);
    const auto policy = watcher_->policy();
    if (!policy) return caller == root ? Answer() : without_policy("submit", policy.error());
    const auto judge = [&] { return judge_submission(**policy, request); };
    return (*policy)->settings.mode == Mode::audit ? audit(caller, judge) : judge();
}

Answer SubmitPlugin::judge_submission(const Policy& policy, job_desc_msg_t& request) {
    // What root submits in a user's name, as a portal may, is that user's job.
    const uid_t owner = request.user_id;
    try {
        const Job job = read_job(request);
        controller::ControllerFacts facts(caches_, policy, owner, owner);
        const auto meant = copy_if(policy.settings.pbs.has_value(), job);
        if (meant) add_pbs_lines(request, *policy.settings.pbs, *meant);
        if (job.het_index) facts.other_components = components_.take_before(*job.het_index);
        AuditedDecision audited(policy, meant ? *meant : job, facts);
        Answer answer;
        if (!audited.is_audit())
            answer = carry_out(audited.decision(), job, request, RequestKind::submit, facts);
        audited.record(log_, {owner, owner});
        counters_.count(Counters::Event::submit, audited.is_audit(), audited.decision());
        if (job.het_index && !too_many_listed_nodes(job, facts.other_components)) {
            facts.other_components.push_back(audited.decision().job);
            components_.keep(std::move(facts.other_components));
        }
        return answer;
    } catch (const std::invalid_argument& error) {
        return is_exempt(policy, owner) ? Answer() : Answer{EINVAL, {error.what()}};
    }
}

Answer SubmitPlugin::update(job_desc_msg_t& request, void* record, uid_t caller) {
    forget_restated_time_limit(request);
    if (caller == root || (!names_visible_field(request) && !releases(request))) return {};
    const HookTimer timer(counters_);
    const auto policy = watcher_->policy();
    std::string subject = "a job";
    const auto judge = [&]() -> Answer {
        if (!names_visible_field(request) &&
            (!policy || !(*policy)->index->has_budgets() || !controller::check_release()))
            return {};
        if (!policy) return without_policy("change", policy.error());
        try {
            return judge_update(**policy, request, record, caller, subject);
        } catch (const std::invalid_argument& error) {
            return {EINVAL, {error.what()}};
        }
    };
    Answer answer = policy && audits_updates(**policy) ? audit(caller, judge) : judge();
    if (answer.code != SLURM_SUCCESS) {
        log_line(LogLevel::info,
                 fmt::format("refused the update of {} by uid {}: {}", subject, caller,
                             answer.messages.empty() ? "not theirs" : answer.messages.back()));
    } else if (!answer.messages.empty()) {
        // Slurm 22.05 does not show them to the user.
        log_line(LogLevel::info, fmt::format("accepted the update of {} by uid {}: {}", subject,
                                             caller, join(answer.messages, "; ")));
    }
    return answer;
}

Answer SubmitPlugin::judge_update(const Policy& policy, job_desc_msg_t& request, void* record,
                                  uid_t caller, std::string& subject) {
    if (policy.settings.updates == Mode::off || caller == slurm_conf.slurm_user_id) return {};
    if (const auto& release = controller::check_release(); !release) {
        if (is_exempt(policy, caller)) return {};
        return {ESLURM_NOT_SUPPORTED,
                {fmt::format("updates cannot be checked, so cancel the job and submit it again: {}",
                             release.error())}};
    }
    if (controller::is_operator(caller)) return {};

    const auto described = controller::describe_job(record);
    const slurm_job_info_t& info = *described->job_array;
    subject = fmt::format("job {}", info.job_id);
    // Slurm 22.05 checks this only after the hook, whose verdict would tell a stranger of the job.
    if (!may_update(info, request, caller)) return {ESLURM_USER_ID_MISSING};
    if (is_exempt(policy, caller)) return {};

    controller::ControllerFacts facts(caches_, policy, info.user_id, caller);
    if (auto reason = why_not_start_early(policy, info, request, facts))
        return {ESLURM_ACCOUNTING_POLICY, {*std::move(reason)}};
    if (!names_visible_field(request)) return {};

    const auto queued = controller::copy_job(record);
    Update update{.old = read_existing_job(*queued, info),
                  .started = (info.job_state & JOB_STATE_BASE) != JOB_PENDING,
                  .details = read_update_details(request, *queued, info)};
    update.updated = update.old;
    read_update(request, update.asked);
    read_update(request, update.updated);
    if (!is_visible(update)) return {};
    if (update.old.het_index && !update.started)
        facts.other_components = controller::other_components_of(info);
    // Slurm updates a whole job component by component, and each must get the same verdict.
    if (!update.details.het_job.empty()) {
        for (Job& other : facts.other_components) {
            Job updated = other;
            read_update(request, updated);
            other = as_other_component(other, std::move(updated));
        }
    }
    AuditedDecision audited(policy, update, facts);
    const Decision& decision = audited.decision();
    Answer answer;
    if (!audited.is_audit())
        answer = carry_out(decision, update.updated, request, RequestKind::update, facts);
    if (!audited.is_audit() && !decision.refusal && could_lose_time_limit(request, update))
        restate_time_limit(request, info.time_limit);
    audited.record(log_, {info.user_id, caller, info.job_id});
    counters_.count(Counters::Event::update, audited.is_audit(), decision);
    return answer;
}

}  // namespace slurmgate
