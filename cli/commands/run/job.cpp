// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands/run/job.hpp"

#include <pwd.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "bridge/api/memory.hpp"
#include "bridge/api/messages.hpp"
#include "cli/slurm/libslurm.hpp"
#include "common/base/process.hpp"
#include "common/base/text.hpp"
#include "common/base/units.hpp"

// Exported, but in no public header.
extern "C" const char* slurm_job_state_string(std::uint32_t state);

namespace slurmgate::running {
namespace {

using bridge::view_of;
using Phase = Part::Phase;

std::string reason_of(const slurm_job_info_t& job) {
    if (job.state_desc != nullptr) return printable(job.state_desc);
    const auto reason = static_cast<job_state_reason>(job.state_reason);
    return reason == WAIT_NO_REASON ? "" : slurm_job_state_reason_string(reason);
}

#if SLURM_VERSION_NUMBER >= SINCE_STDIO_EXPANSION
/// slurmstepd names the file with the same code.
std::string expand_path(std::string pattern, slurm_job_info_t job) {
    return bridge::take_text(slurm_expand_job_stdio_fields(pattern.data(), &job));
}
#else
/// A node's own name for itself may differ from Slurm's.
std::string short_hostname(char* node) {
    node_info_msg_t* raw = nullptr;
    if (slurm_load_node_single(&raw, node, SHOW_ALL) != SLURM_SUCCESS) return node;
    const bridge::Owned<node_info_msg_t> nodes(raw, bridge::free_nodes);
    const auto host = view_of(nodes->record_count > 0 ? nodes->node_array->node_hostname : node);
    return std::string(host.substr(0, host.find('.')));
}

std::optional<std::string> pattern_value(char letter, unsigned width, const slurm_job_info_t& job) {
    const auto padded = [&](std::uint32_t number) {
        return fmt::format("{:0{}}", number, std::max(width, 1U));
    };
    switch (letter) {
        case 'A': return padded(job.array_task_id == NO_VAL ? job.job_id : job.array_job_id);
        case 'a': return padded(job.array_task_id);
        case 'b':
            if (SLURM_VERSION_NUMBER < SINCE_TASK_MODULO_PATTERN) return std::nullopt;
            return padded(job.array_task_id % 10);
        case 'J':
        case 'j': return padded(job.job_id);
        case 'N':
            return job.batch_host != nullptr ? std::optional(short_hostname(job.batch_host))
                                             : std::nullopt;
        case 'n':
        case 't': return padded(0);
        case 's': return "batch";
        case 'u': {
            const passwd* user = getpwuid(job.user_id);
            return user != nullptr ? user->pw_name : "nobody";
        }
        case 'x': return std::string(view_of(job.name));
        default: return std::nullopt;
    }
}

/// As slurmstepd names the file. libslurm's own function knows only some of the patterns.
std::string expand_path(std::string_view pattern, const slurm_job_info_t& job) {
    constexpr unsigned max_width = 10;
    std::string path = pattern.starts_with('/') ? "" : fmt::format("{}/", view_of(job.work_dir));
    if (pattern.find('\\') != pattern.npos) return path + replace_all(pattern, "\\", "");
    while (!pattern.empty()) {
        const auto letter = pattern.find_first_not_of("0123456789", 1);
        std::optional<std::string> value;
        if (pattern.starts_with("%%")) {
            value = "%";
        } else if (pattern.starts_with('%') && letter != pattern.npos) {
            const auto width = parse_count(pattern.substr(1, letter - 1)).value_or(0);
            value = pattern_value(pattern[letter], std::min<Count>(width, max_width), job);
        }
        path += value.value_or(std::string(1, pattern.front()));
        pattern.remove_prefix(value ? letter + 1 : 1);
    }
    return path;
}
#endif

Phase phase_of(std::uint32_t state) {
    // With one of these flags the job still writes output, or is about to wait again.
    constexpr std::uint32_t transitional = JOB_COMPLETING | JOB_STAGE_OUT | JOB_RESIZING |
                                           JOB_REQUEUE | JOB_REQUEUE_HOLD | JOB_SPECIAL_EXIT;
    const auto base = state & JOB_STATE_BASE;
    if (base == JOB_PENDING && (state & JOB_COMPLETING) == 0) return Phase::waiting;
    return base > JOB_SUSPENDED && (state & transitional) == 0 ? Phase::ended : Phase::active;
}

void update(Part& part, const slurm_job_info_t& job) {
    const bool same_run = part.restarts == job.restart_cnt && part.phase != Phase::waiting;
    // A short run may have ended in a requeue since the last look.
    const bool missed_a_run = part.output_path.empty() && job.restart_cnt > 0;
    part.phase = phase_of(job.job_state);
    part.state = lower(slurm_job_state_string(job.job_state));
    part.restarts = job.restart_cnt;
    part.exit_code = job.exit_code >= NO_VAL ? 0 : exit_code_of(static_cast<int>(job.exit_code));
    part.detail = part.phase == Phase::waiting ? reason_of(job) : std::string(view_of(job.nodes));

    // Only the first component of a heterogeneous job runs the script.
    if (job.het_job_id != 0 && job.het_job_offset != 0) return;
    const bool launched = (job.job_state & JOB_STATE_BASE) != JOB_PENDING &&
                          job.batch_host != nullptr && !view_of(job.nodes).empty();
    if (launched ? same_run && !part.output_path.empty() : !missed_a_run) return;
    part.start = launched ? Instant(std::chrono::seconds(job.start_time)) : Instant();
    slurm_job_info_t run = job;
    if (!launched) --run.restart_cnt;
    const char* usual = job.array_task_id == NO_VAL ? "slurm-%j.out" : "slurm-%A_%a.out";
    part.output_path = expand_path(job.std_out != nullptr ? job.std_out : usual, run);
    part.error_path = job.std_err != nullptr ? expand_path(job.std_err, run) : part.output_path;
}

/// The controller forgets a job MinJobAge after its end; the accounting database does not.
void read_end_from_sacct(Part& part, JobId id) {
    part.phase = Phase::ended;
    part.state = "unknown";
    part.exit_code = 0;
    const auto answer =
        run_process({.arguments = {"sacct", "--noheader", "--parsable2", "--allocations",
                                   "--format=JobIDRaw,ExitCode,State", fmt::format("-j{}", id)},
                     .timeout = std::chrono::minutes(2)});
    if (!answer || !answer->succeeded()) return;
    for (const auto& line : split(answer->output, "\n")) {
        // 17|0:15|CANCELLED by 1000
        const auto fields = split(line, "|: ");
        if (fields.size() < 4 || fields[0] != std::to_string(id)) continue;
        if (fields[3] == "PENDING" || fields[3] == "RUNNING") continue;
        const auto code = static_cast<int>(parse_count(fields[1]).value_or(0));
        const auto signal = static_cast<int>(parse_count(fields[2]).value_or(0));
        part.exit_code = signal != 0 ? exit_code_for_signal(signal) : code;
        part.state = lower(fields[3]);
    }
}

}  // namespace

Result<> WatchedJob::refresh() {
    std::set<JobId> known;
    job_info_msg_t* raw = nullptr;
    if (slurm_load_job(&raw, id_, SHOW_ALL) == SLURM_SUCCESS) {
        const bridge::Owned<job_info_msg_t> jobs(raw, bridge::free_jobs);
        for (const auto& job : std::span(jobs->job_array, jobs->record_count)) {
            update(parts_[job.job_id], job);
            known.insert(job.job_id);
        }
    } else if (errno != ESLURM_INVALID_JOB_ID) {
        return tl::make_unexpected(last_slurm_error());
    }
    if (parts_.empty()) parts_.emplace(id_, Part());
    for (auto& [id, part] : parts_) {
        if (part.phase != Phase::ended && !known.contains(id)) read_end_from_sacct(part, id);
    }
    return {};
}

bool WatchedJob::has_ended() const {
    return !parts_.empty() && std::all_of(parts_.begin(), parts_.end(), [](const auto& entry) {
        return entry.second.phase == Phase::ended;
    });
}

std::string WatchedJob::summary() const {
    std::map<std::string, unsigned> counts;
    for (const auto& [id, part] : parts_) {
        auto text = part.state;
        if (!part.detail.empty() && part.phase == Phase::waiting) text += " (" + part.detail + ")";
        if (part.phase == Phase::active && parts_.size() == 1 && !part.detail.empty()) {
            text += " on " + part.detail;
        }
        if (part.restarts > 0) text += " after " + counted(part.restarts, "requeue");
        ++counts[text];
    }
    Strings pieces;
    for (const auto& [text, count] : counts) {
        pieces.push_back(parts_.size() == 1 ? text : fmt::format("{} {}", count, text));
    }
    return join(pieces);
}

Outcome WatchedJob::outcome() const {
    for (const auto& [id, part] : parts_) {
        if (part.state == "unknown") return {part.state, 2};
        if (part.state != "completed") return {part.state, std::max(part.exit_code, 1)};
    }
    return {"completed", 0};
}

}  // namespace slurmgate::running
