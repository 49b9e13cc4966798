// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/slurm/queue.hpp"

#include <slurm/slurm_errno.h>

#include <cerrno>
#include <csignal>
#include <map>

#include "bridge/facts/queue.hpp"
#include "cli/slurm/messages.hpp"
#include "common/base/directory.hpp"

namespace slurmgate {
namespace {

Result<> job_outcome(int status) {
    // A job that has started or ended meanwhile needs nothing.
    if (status == SLURM_SUCCESS || errno == ESLURM_JOB_NOT_PENDING ||
        errno == ESLURM_ALREADY_DONE || errno == ESLURM_JOB_FINISHED ||
        errno == ESLURM_INVALID_JOB_ID)
        return {};
    return tl::make_unexpected(last_slurm_error());
}

}  // namespace

Job request_in(const slurm_job_info_t& info) {
    Job job = bridge::costed_job(info);
    job.job_name = bridge::view_of(info.name);
    job.comment = bridge::view_of(info.comment);
    job.prefer = bridge::view_of(info.prefer);
    job.nodelist = std::string(bridge::view_of(info.req_nodes));
    job.licenses = Licenses::from_text(bridge::view_of(info.licenses));
    if (info.time_min > 0 && info.time_min < NO_VAL)
        job.time_min = Duration(std::chrono::minutes(info.time_min));
    return job;
}

Result<Queue> read_queue() {
    const auto jobs = load_jobs(SHOW_ALL | SHOW_LOCAL);
    if (!jobs) return failure("cannot read the queue: {}", jobs.error());
    Queue queue;
    std::map<uid_t, std::string> names;
    for (const auto& info : std::span((*jobs)->job_array, (*jobs)->record_count)) {
        const auto state = info.job_state & JOB_STATE_BASE;
        if (state > JOB_SUSPENDED) continue;
        const auto [name, is_new] = names.try_emplace(info.user_id);
        if (const auto user = is_new ? find_user(info.user_id) : std::nullopt; user && *user)
            name->second = (*user)->name;
        queue.push_back({.id = info.job_id,
                         .label = bridge::label_of(info),
                         .uid = info.user_id,
                         .user = name->second,
                         .is_pending = state == JOB_PENDING,
                         .priority = info.priority,
                         .submit_host = std::string(bridge::view_of(info.alloc_node)),
                         .ends = Instant(std::chrono::seconds(info.end_time)),
                         .allocated = std::string(bridge::view_of(info.tres_alloc_str)),
                         .reason = slurm_job_state_reason_string(
                             static_cast<job_state_reason>(info.state_reason)),
                         .job = request_in(info)});
    }
    return queue;
}

Count amount_in_tres(std::string_view list, std::string_view tres) {
    for (const auto& item : split(list)) {
        const auto equals = item.find('=');
        if (equals == item.npos || lower(item.substr(0, equals)) != tres) continue;
        const std::string amount = item.substr(equals + 1);
        if (const auto count = parse_count(amount)) return *count;
        return parse_size(amount).value_or(Size()).mebibytes;
    }
    return 0;
}

Job Route::given_to(Job job) const {
    std::tie(job.partitions, job.qos, job.account) = std::tie(partitions, qos, account);
    return job;
}

std::string Route::to_text(const Route& old) const {
    Strings parts;
    if (partitions != old.partitions) parts.push_back("partition " + join(partitions, ","));
    if (qos != old.qos) parts.push_back("QOS " + qos);
    if (account != old.account) parts.push_back("account " + account);
    return join(parts, " and ");
}

Result<> reroute(const QueuedJob& queued, const Route& route) {
    const Job& old = queued.job;
    std::string partitions = join(route.partitions, ",");
    std::string qos = route.qos;
    std::string account = route.account;
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    bridge::name_job(update, queued.id);
    if (route.partitions != old.partitions) update.partition = partitions.data();
    if (account != old.account) update.account = account.data();
    // With a new account, Slurm would give the job that account's default QOS.
    if (!qos.empty() && (qos != old.qos || account != old.account)) update.qos = qos.data();
    if (SLURM_VERSION_NUMBER >= SINCE_REROUTING_RESETS_TIME && old.time)
        update.time_limit = old.time->is_unlimited()
                                ? INFINITE
                                : static_cast<std::uint32_t>(old.time->whole_minutes().count());
    return job_outcome(slurm_update_job(&update));
}

Result<> set_hold(std::uint32_t job, std::optional<Hold> hold, std::string admin_comment) {
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    bridge::name_job(update, job);
    update.admin_comment = admin_comment.data();
    if (hold) {
        update.priority = hold == Hold::none ? INFINITE : 0;
        update.alloc_sid = hold == Hold::by_user ? ALLOC_SID_USER_HOLD : ALLOC_SID_ADMIN_HOLD;
    }
    return job_outcome(slurm_update_job(&update));
}

Result<> requeue_if_running(std::uint32_t job) {
#if SLURM_VERSION_NUMBER >= SINCE_CALLS_TAKE_STEP_IDS
    return job_outcome(slurm_requeue(bridge::whole_job(job), JOB_RUNNING));
#else
    return job_outcome(slurm_requeue(job, JOB_RUNNING));
#endif
}

Result<> cancel(const QueuedJob& queued) {
    // A heterogeneous job goes as a whole, and Slurm may have cut a long list of tasks short.
    std::string id = queued.label.substr(0, queued.label.find_first_of("+["));
    if (id.ends_with('_')) id += queued.job.array;
    return job_outcome(slurm_kill_job2(id.c_str(), SIGKILL, 0, nullptr));
}

}  // namespace slurmgate
