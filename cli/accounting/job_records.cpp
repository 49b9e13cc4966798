// SPDX-License-Identifier: GPL-2.0-or-later
// The part of `Database` that reads jobs.
#include "bridge/facts/runs.hpp"
#include "cli/accounting/database.hpp"
#include "cli/slurm/libslurm.hpp"

namespace slurmgate {
namespace {

// With these states slurmdbd selects by the time of the end. Without any it goes by the eligible
// time, which a user can set to 0 by holding a running job.
Names end_states() {
    Names states{std::to_string(JOB_REQUEUE), std::to_string(JOB_RESIZING),
                 std::to_string(JOB_REVOKED)};
    for (int state = JOB_COMPLETE; state < JOB_END; ++state)
        states.push_back(std::to_string(state));
    return states;
}

std::string label_of_record(const slurmdb_job_rec_t& record) {
    if (record.het_job_id != 0 && record.het_job_id != NO_VAL)
        return fmt::format("{}+{}", record.het_job_id, record.het_job_offset);
    return record.array_task_id != NO_VAL
               ? fmt::format("{}_{}", record.array_job_id, record.array_task_id)
               : std::to_string(record.jobid);
}

std::string name_by_number(const std::map<Count, std::string>& names, Count number) {
    const auto found = names.find(number);
    return found != names.end() ? found->second : "";
}

}  // namespace

Result<> Database::read_names() {
    slurmdb_qos_cond_t all_qos{};
#if SLURM_VERSION_NUMBER >= SINCE_QOS_QUERY_FLAGS
    all_qos.flags = QOS_COND_FLAG_WITH_DELETED;
#else
    all_qos.with_deleted = 1;
#endif
    slurmdb_tres_cond_t all_tres;
    slurmdb_init_tres_cond(&all_tres, false);
    all_tres.with_deleted = 1;
    const OwnedList qos(slurmdb_qos_get(connection_.get(), &all_qos));
    const OwnedList tres(qos ? slurmdb_tres_get(connection_.get(), &all_tres) : nullptr);
    if (!tres) return failure("cannot read the QOS and TRES from slurmdbd: {}", last_slurm_error());
    for (const auto* one : items_of<slurmdb_qos_rec_t>(qos.get()))
        qos_names_[one->id] = lower(bridge::view_of(one->name));
    for (const auto* one : items_of<slurmdb_tres_rec_t>(tres.get())) {
        const auto name = bridge::view_of(one->name);
        tres_names_[one->id] =
            fmt::format("{}{}{}", bridge::view_of(one->type), name.empty() ? "" : "/", name);
    }
    return {};
}

Result<OwnedList> Database::job_records(const Names& states, Instant first, Instant last,
                                        SlurmList jobs) {
    Arena arena;
    slurmdb_job_cond_t condition{};
    condition.cluster_list = arena.list({cluster_});
    condition.state_list = arena.list(states);
    condition.step_list = jobs;
    condition.db_flags = SLURMDB_JOB_FLAG_NOTSET;
    condition.flags = JOBCOND_FLAG_DUP | JOBCOND_FLAG_NO_STEP | JOBCOND_FLAG_NO_TRUNC |
                      JOBCOND_FLAG_NO_DEFAULT_USAGE;
    condition.usage_start = unix_seconds(first);
    condition.usage_end = unix_seconds(last);
    OwnedList records(slurmdb_jobs_get(connection_.get(), &condition));
    if (!records) return failure("cannot read the jobs from slurmdbd: {}", last_slurm_error());
    return records;
}

Result<std::vector<SettledRun>> Database::ended_runs(Instant first, Instant last,
                                                     const Layout* layout) {
    static const Names states = end_states();
    if (const auto named = tres_names_.empty() ? read_names() : Result<>(); !named)
        return tl::make_unexpected(named.error());
    const auto records = job_records(states, first, last);
    if (!records) return tl::make_unexpected(records.error());
    std::vector<SettledRun> runs;
    bridge::for_each_record<slurmdb_job_rec_t>(records->get(), [&](const auto& record) {
        if (record.start == 0 || record.start >= static_cast<std::time_t>(NO_VAL)) return;
        // After a resize, some releases keep the start of the run before.
        const Instant start = instant_of(std::max(record.start, record.submit));
        SettledRun& settled = runs.emplace_back(SettledRun{
            .key = {record.jobid, instant_of(record.submit)},
            .label = label_of_record(record),
            .name = std::string(bridge::view_of(record.jobname)),
            .run = {.partition = std::string(bridge::view_of(record.partition)),
                    .qos = name_by_number(qos_names_, record.qosid),
                    .account = lower(bridge::view_of(record.account)),
                    .user = record.user != nullptr ? record.user : std::to_string(record.uid),
                    .reservation = std::string(bridge::view_of(record.resv_name)),
                    .state = bridge::state_name(record.state),
                    .start = start},
            .end = instant_of(record.end),
            .seconds = record.end - unix_seconds(start) - record.suspended});
        // A job that ends as it is suspended can get a suspension that began in 1970.
        settled.is_doubtful = settled.seconds < 0;
        if (settled.is_doubtful) settled.seconds += record.suspended;
        for (const auto& item : split(bridge::view_of(record.tres_alloc_str))) {
            const auto equals = item.find('=');
            bridge::add_tres(
                name_by_number(tres_names_, parse_count(item.substr(0, equals)).value_or(0)),
                parse_count(item.substr(equals + 1)).value_or(0), settled.run);
        }
        bridge::finish_run(settled, bridge::view_of(record.nodes), layout);
    });
    return runs;
}

Result<bool> Database::has_any_of(const std::vector<std::uint32_t>& jobs) {
    Arena arena;
    std::deque<slurm_selected_step_t> selected;
    for (const auto job : jobs) {
        slurm_selected_step_t& one = selected.emplace_back();
        one.step_id.job_id = job;
        one.array_task_id = one.het_job_offset = one.step_id.step_id = one.step_id.step_het_comp =
            NO_VAL;
    }
    return job_records(end_states(), instant_of(1), current_instant(), arena.list_of(selected))
        .map([](const OwnedList& records) { return slurm_list_count(records.get()) > 0; });
}

Result<std::set<std::uint32_t>> Database::unended_jobs(Instant now) {
    return job_records({std::to_string(JOB_RUNNING)}, now, now).map([](const OwnedList& records) {
        std::set<std::uint32_t> ids;
        for (const auto* record : items_of<slurmdb_job_rec_t>(records.get())) {
            if (record->end == 0) ids.insert(record->jobid);
        }
        return ids;
    });
}

}  // namespace slurmgate
