// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settlement/unrecorded_runs.hpp"

#include <span>

#include "bridge/api/memory.hpp"
#include "bridge/facts/runs.hpp"

namespace slurmgate {
namespace {

constexpr const char* note_name = "unrecorded_runs";

// Slurm keeps the time of the resize, and files the new run under it.
bool is_unrecorded(const slurm_job_info_t& info) {
    return info.resize_time > 0 && info.resize_time <= info.submit_time &&
           !bridge::is_pending(info) && !bridge::has_ended(info);
}

std::time_t figure_in(const Json& note, const char* name) {
    return static_cast<std::time_t>(note[name].number().value_or(0));
}

}  // namespace

UnrecordedRuns::UnrecordedRuns(Ledger& ledger) : ledger_(ledger) {
    for (const auto& note : ledger.note(note_name).items())
        by_job_[static_cast<std::uint32_t>(figure_in(note, "job"))] = note;
}

std::optional<SettledRun> UnrecordedRuns::ended_before(const slurm_job_info_t& info,
                                                       const Layout* layout) const {
    const auto found = by_job_.find(info.job_id);
    if (found == by_job_.end()) return std::nullopt;
    const Json& note = found->second;
    const std::time_t next_begins = unix_seconds(bridge::key_of(info).second);
    if (next_begins <= figure_in(note, "submit")) return std::nullopt;
    const auto requeues = info.restart_cnt - figure_in(note, "restarts");
    std::string partition = note["partition"].text().value_or("");
    std::string nodes = note["nodes"].text().value_or("");
    std::string tres = note["tres"].text().value_or("");
    slurm_job_info_t then = info;
    then.job_state = note["is_suspended"].boolean() == true ? JOB_SUSPENDED : JOB_RUNNING;
    then.submit_time = figure_in(note, "submit");
    then.resize_time = 0;
    then.start_time = figure_in(note, "start");
    then.suspend_time = figure_in(note, "suspend");
    then.pre_sus_time = figure_in(note, "before_suspend");
    then.partition = partition.data();
    then.nodes = nodes.data();
    then.tres_alloc_str = tres.data();
    // After several requeues, the time of the first is lost.
    SettledRun run = bridge::run_so_far(
        then, layout, instant_of(requeues > 1 ? figure_in(note, "seen") : next_begins));
    run.run.state = bridge::state_name(requeues == 0 ? JOB_RESIZING : JOB_REQUEUE);
    return run;
}

void UnrecordedRuns::remember(const job_info_msg_t& jobs, Instant listed) {
    Json notes = Json::array();
    for (const auto& info : std::span(jobs.job_array, jobs.record_count)) {
        if (!is_unrecorded(info)) continue;
        notes.push(
            Json::object({{"job", info.job_id},
                          {"restarts", info.restart_cnt},
                          {"submit", info.submit_time},
                          {"start", info.start_time},
                          {"seen", unix_seconds(listed)},
                          {"is_suspended", (info.job_state & JOB_STATE_BASE) == JOB_SUSPENDED},
                          {"suspend", info.suspend_time},
                          {"before_suspend", info.pre_sus_time},
                          {"partition", bridge::view_of(info.partition)},
                          {"nodes", bridge::view_of(info.nodes)},
                          {"tres", bridge::view_of(info.tres_alloc_str)}}));
    }
    if (!by_job_.empty() || !notes.items().empty()) ledger_.store_note(note_name, notes);
}

}  // namespace slurmgate
