// SPDX-License-Identifier: GPL-2.0-or-later
#include "bridge/facts/hold_mark.hpp"
#include "bridge/facts/queue.hpp"
#include "cli/commands/limits/cap_usage.hpp"
#include "cli/commands/limits/limits.hpp"
#include "cli/slurm/libslurm.hpp"
#include "cli/slurm/live_facts.hpp"
#include "common/base/directory.hpp"
#include "common/decide/caps.hpp"
#include "common/job/resources.hpp"

namespace slurmgate {
namespace {

/// Slurm's reasons that are no cap, as they go after "because".
constexpr std::pair<std::string_view, std::string_view> plain_reasons[] = {
    {"None", "the scheduler has not looked at it yet"},
    {"Priority", "jobs of a higher priority are ahead of it"},
    {"Resources", "it is next in line, and the nodes that it needs are busy"},
    {"BadConstraints", "no nodes of its partition have what it asks for"},
    {"BeginTime", "its earliest start time has not come"},
    {"Dependency", "it depends on jobs that have not got far enough"},
    {"DependencyNeverSatisfied",
     "a job that it depends on has ended in the wrong way, so it will never start"},
    {"JobHeldUser", "it is held; 'scontrol release' lets it go"},
    {"JobHeldAdmin", "an administrator holds it"},
    {"JobArrayTaskLimit", "its array already runs as many tasks as the % in --array allows"},
    {"Licenses", "the licences that it needs are in use"},
    {"Reservation", "its reservation has not begun, or has no room"},
    {"ReqNodeNotAvail", "nodes that it needs are down, drained or reserved"},
    {"PartitionDown", "its partition is down"},
    {"PartitionInactive", "its partition is inactive"},
    {"PartitionTimeLimit", "its time limit is above its partition's, so it will never start"},
    {"PartitionNodeLimit", "its partition does not give a job that number of nodes"}};

/// The tasks of an array that have yet to start share one record, with a list such as `1,4-9:2%3`.
bool holds_task(const slurm_job_info_t& job, Count task) {
    const std::string list = bridge::array_indexes(job);
    return std::ranges::any_of(
        split(list.substr(0, list.find('%')), ",[]"), [&](const auto& range) {
            const Strings parts = split(range, "-:");
            const auto part = [&](std::size_t index, Count otherwise) {
                return index < parts.size() ? parse_count(parts[index]).value_or(otherwise)
                                            : otherwise;
            };
            const Count first = part(0, 0);
            return task >= first && task <= part(1, first) &&
                   (task - first) % std::max<Count>(part(2, 1), 1) == 0;
        });
}

/// `wanted` is as squeue shows it. Of the records of an array or a heterogeneous job, one that
/// waits.
const slurm_job_info_t* find_job(const QueueView& queue, const std::string& wanted) {
    const auto head = parse_count(wanted.substr(0, wanted.find_first_of("_+"))).value_or(0);
    const bool is_whole = wanted.find_first_of("_+") == wanted.npos;
    const slurm_job_info_t* found = nullptr;
    for (const auto& job : queue.jobs()) {
        if (job.job_id != head && job.array_job_id != head && job.het_job_id != head) continue;
        if (!is_whole && job_label(job) == wanted) return &job;
        const bool stands_for_it =
            is_whole || (contains(wanted, '_') &&
                         holds_task(job, *parse_count(wanted.substr(wanted.find('_') + 1))));
        if (stands_for_it && (found == nullptr || (job.job_state & JOB_STATE_BASE) == JOB_PENDING))
            found = &job;
    }
    return found;
}

std::string reason_of(const slurm_job_info_t& job) {
    return slurm_job_state_reason_string(static_cast<job_state_reason>(job.state_reason));
}

bool is_limit(const std::string& reason) {
    return reason.starts_with("QOS") || reason.starts_with("Assoc") || reason.starts_with("Max");
}

bool is_part_of(const slurm_job_info_t& one, const slurm_job_info_t& job) {
    return &one == &job || (job.het_job_id != 0 && one.het_job_id == job.het_job_id);
}

/// Slurm names the limit of a heterogeneous job only on the component that met it.
const slurm_job_info_t& limited_component(const slurm_job_info_t& job, const QueueView& queue) {
    const auto limited = std::ranges::find_if(queue.jobs(), [&](const auto& one) {
        return is_part_of(one, job) && is_limit(reason_of(one));
    });
    return limited != queue.jobs().end() ? *limited : job;
}

bool is_job_id(const std::string& text) {
    const auto mark = text.find_first_of("_+");
    return parse_count(text.substr(0, mark)).value_or(0) > 0 &&
           (mark == text.npos || parse_count(text.substr(mark + 1)));
}

std::string holders_text(Names jobs) {
    constexpr std::size_t most_shown = 8;
    const auto count = jobs.size();
    if (count == 1) return fmt::format("job {} holds", jobs.front());
    jobs.resize(std::min(count, most_shown));
    return fmt::format("jobs {}{} hold", join(jobs),
                       count > most_shown ? fmt::format(" and {} more", count - most_shown) : "");
}

struct Answer {
    std::string because;
    Json cap;
};

/// Nullopt if the cap leaves room for the job.
std::optional<Answer> held_by(const UserCap& own, const slurm_job_info_t& job,
                              const QueueView& queue, Facts& facts) {
    const CapInForce& cap = own.cap;
    if (cap.resource == counts::submitted || cap.kind >= CapKind::minutes_per_job)
        return std::nullopt;
    if (cap.resource == counts::wall) {
        if (cap.kind != CapKind::per_job || job.time_limit <= cap.amount) return std::nullopt;
        return Answer{own.to_text() + ", and its time limit is longer, so it will never start",
                      cap_to_json(own, std::nullopt)};
    }
    const Count needed = queue.need_of(own, job, facts);
    const auto use = queue.use_of(own, job.user_id, facts);
    const auto answer = [&](const std::string& rest) {
        return Answer{own.to_text() + rest, cap_to_json(own, use).set("needed", needed)};
    };
    const bool is_least = cap.kind == CapKind::least_per_job;
    if (is_least ? needed < cap.amount : needed > cap.amount) {
        return answer(fmt::format(", and it asks for {}, so it will never start",
                                  amount_text(cap.resource, needed)));
    }
    if (!use || needed == 0 || use->amount + needed <= cap.amount) return std::nullopt;
    return answer(
        fmt::format(": {} {}, and it needs {} more", holders_text(use->jobs),
                    amount_text(cap.resource, use->amount),
                    cap.resource == "mem" ? to_text(Size{needed}) : std::to_string(needed)));
}

/// The first cap that leaves no room for the job.
Result<std::optional<Answer>> find_cap(const slurm_job_info_t& job, const QueueView& queue) {
    const auto owner = find_user(job.user_id);
    if (!owner) return tl::make_unexpected(owner.error());
    const auto facts = live_facts(*owner ? (*owner)->name : std::to_string(job.user_id), Names());
    if (!facts) return tl::make_unexpected(facts.error());
    const std::string account = lower(bridge::view_of(job.account));
    const Job subject{.account = account, .qos = lower(bridge::view_of(job.qos))};
    for (const auto& name : split(bridge::view_of(job.partition))) {
        const PartitionFacts* partition = find_named(queue.partitions(), name);
        for (const auto& cap : caps_in_force(subject, partition, **facts, nullptr).caps) {
            if (auto answer = held_by({cap, account, name}, job, queue, **facts)) return answer;
        }
    }
    return std::nullopt;
}

Answer limit_without_figures(const std::string& reason, const QueueView& queue) {
    if (reason.find("Minutes") != reason.npos && reason.find("Grp") != reason.npos &&
        reason.find("Run") == reason.npos)
        return Answer{
            "a bank or a limit in minutes has too few hours left; see 'slurmgate balance'"};
    return Answer{
        fmt::format("of Slurm's limit {}{}", reason,
                    queue.hides_jobs() || queue.hides_accounts() || queue.hides_partitions()
                        ? "; PrivateData hides the figures"
                        : "")};
}

Result<Answer> why_pending(const slurm_job_info_t& job, const std::string& reason,
                           const QueueView& queue) {
    for (const auto& one : queue.jobs()) {
        const bool is_held = one.priority == 0 && is_part_of(one, job);
        if (const auto mark =
                is_held ? bridge::HoldMark::in(bridge::view_of(one.admin_comment)) : std::nullopt)
            return Answer{mark->reason +
                          "; it is released once it is covered, so see 'slurmgate balance'"};
    }
    if (is_limit(reason)) {
        const auto cap = find_cap(job, queue);
        if (!cap) return tl::make_unexpected(cap.error());
        return cap->value_or(limit_without_figures(reason, queue));
    }
    for (const auto& [name, text] : plain_reasons) {
        if (!reason.starts_with(name) || (reason != name && reason[name.size()] != ',')) continue;
        const auto dependency =
            name.starts_with("Dependency") ? bridge::view_of(job.dependency) : "";
        return Answer{fmt::format("{}{}{}", text, dependency.empty() ? "" : ": ", dependency)};
    }
    return Answer{"of what Slurm calls " + reason};
}

// squeue shows the waiting tasks of an array as `57_[5-6%2]`. The first stands for them all.
std::string first_of_tasks(const std::string& typed) {
    const auto open = typed.find("_[");
    if (open == typed.npos) return typed;
    const auto first = open + 2;
    return typed.substr(0, open + 1) +
           typed.substr(first, typed.find_first_not_of("0123456789", first) - first);
}

Result<Exit> why(Invocation& invocation) {
    const std::string wanted = first_of_tasks(invocation.value("JOBID").value_or(""));
    if (!is_job_id(wanted))
        return failure("'{}' is not a job's id, such as 17, 17_3 or 17+1", printable(wanted));
    if (const auto started = start_libslurm(); !started)
        return tl::make_unexpected(started.error());
    const QueueView queue;
    const slurm_job_info_t* job = find_job(queue, wanted);
    if (job == nullptr) {
        return invocation.fail(Exit::finding,
                               fmt::format("the queue has no job {}{}", wanted,
                                           queue.hides_jobs() ? " that you may see" : ""));
    }
    const auto state = job->job_state & JOB_STATE_BASE;
    const bool waits = state == JOB_PENDING;
    if (waits) job = &limited_component(*job, queue);
    const std::string reason = waits ? reason_of(*job) : "";
    const auto answer = waits ? why_pending(*job, reason, queue) : Answer();
    if (!answer) return tl::make_unexpected(answer.error());
    const std::string sentence =
        waits ? fmt::format("Job {} waits because {}.", wanted, answer->because)
              : fmt::format("Job {} does not wait: it {}.", wanted,
                            state == JOB_RUNNING     ? "is running"
                            : state == JOB_SUSPENDED ? "is suspended"
                                                     : "has ended");
    invocation.print("{}\n", printable(sentence));
    invocation.document.set("job", wanted)
        .set("waits", waits)
        .set("reason", waits ? Json(reason) : Json())
        .set("message", sentence)
        .set("cap", answer->cap);
    return Exit::fine;
}

}  // namespace

Command why_command() {
    return {.name = "why",
            .help = "Say why a job waits",
            .parameters = {{Parameter::Kind::positional, "JOBID", "The job, as squeue shows it", "",
                            true}},
            .run = why};
}

}  // namespace slurmgate
