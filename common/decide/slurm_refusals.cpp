// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/decide/slurm_refusals.hpp"

#include <algorithm>
#include <tuple>

#include "common/decide/update_steps.hpp"
#include "common/job/canonical.hpp"
#include "common/job/fields.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

template <class... Args>
Refusal impossible(fmt::format_string<Args...> format, Args&&... args) {
    return {Cause::request, "request", fmt::format(format, std::forward<Args>(args)...)};
}

Refusal too_large(std::string_view option) {
    return impossible("the policy gives this job a --{} that Slurm cannot hold", option);
}

// Slurm removes a job's resources only when an update gives an empty list. Any other list, even
// `gpu:0`, hides those that it leaves out, and the job still gets them.
std::optional<Refusal> check_nothing_hidden(const GresList& old, const GresList& updated) {
    if (updated.empty()) return std::nullopt;
    for (const auto& gres : old) {
        const bool stays = std::ranges::any_of(updated, [&](const Gres& other) {
            return other.name == gres.name && other.type == gres.type && other.count > 0;
        });
        if (gres.count > 0 && !stays) {
            return impossible(
                "Slurm would still give the job {}; submit the job anew, or if it may run without, "
                "first update with an empty "
                "TresPerNode=, TresPerJob=, TresPerSocket= or TresPerTask=",
                to_text(gres));
        }
    }
    return std::nullopt;
}

// Slurm would stop half way at these, and leave a job that nobody has judged.
std::optional<Refusal> check_bounds(const Job& old, const Job& job) {
    if (std::tie(job.min_nodes, job.max_nodes) != std::tie(old.min_nodes, old.max_nodes) &&
        job.max_nodes && job.min_nodes > job.max_nodes) {
        return impossible("the job may have {0} at most; to give it {1}, write NumNodes={1}-{1}",
                          counted(*job.max_nodes, "node"), *job.min_nodes);
    }
    if (std::tie(job.time, job.time_min) != std::tie(old.time, old.time_min) && job.time &&
        job.time_min > job.time) {
        return impossible("a time limit of {} is below the job's minimum of {}; lower TimeMin too",
                          to_text(*job.time), to_text(*job.time_min));
    }
    return std::nullopt;
}

bool gives_up_contiguous(const Update& update) {
    return update.old.contiguous && !update.updated.contiguous;
}

// Slurm refuses these too, but only after it has applied other fields, which were judged with them.
std::optional<Refusal> check_needs_no_operator(const Update& update) {
    for (const auto& field : job_fields()) {
        if (!field.update.needs_operator || !field.differs(update.old, update.updated)) continue;
        if (field.name == "contiguous" && gives_up_contiguous(update)) continue;
        return Refusal{Cause::policy, "update",
                       fmt::format("only an operator may change --{}", field.option)};
    }
    return std::nullopt;
}

// Whether Slurm could find more CPUs in the job than the top of its range.
bool may_exceed_cpu_range(const Update& update, Job granted) {
    if (!update.details.max_cores) return false;
    granted.overcommit = false;
    const Count least = update.asked.min_cores.value_or(cores_for_tasks(update.old));
    return std::max(least, requested_cores(granted)) > update.details.max_cores;
}

bool is_sure_to_pass(std::string_view key, const Update& update) {
    return (key == "CPUsPerTask" && update.asked.cpus_per_task) ||
           (key == "WCKey" && !update.asked.wckey.empty()) ||
           (key == "Contiguous" && gives_up_contiguous(update));
}

// A key at which Slurm may stop although no `Job` shows why, or "".
std::string_view key_that_may_fail_unseen(const Update& update, const Job& granted,
                                          SlurmRelease release) {
    const UpdateDetails& details = update.details;
    if (may_exceed_cpu_range(update, granted)) return "NumCPUs";
    if (update.asked.min_nodes == 0U || details.lists_sizes ||
        (details.implied_max_nodes && granted.min_nodes > details.implied_max_nodes))
        return "NumNodes";
    if (release >= SINCE_TASK_FOR_EACH_NODE && details.ntasks && granted.min_nodes > details.ntasks)
        return "NumTasks";
    if (details.has_zero_time && granted.time_min) return "TimeMin";
    for (const auto key : keys_that_may_fail_unseen) {
        if (contains(details.keys, key) && !is_sure_to_pass(key, update)) return key;
    }
    return {};
}

}  // namespace

std::optional<Refusal> check_edits_fit(const Job& request, const Job& granted,
                                       SlurmRelease release) {
    static const FieldSubset may_not_fit(
        [](const Field& field) { return field.fits || field.since != SlurmRelease(); });
    for (const Field* field : may_not_fit.differing(request, granted)) {
        if (release < field->since && field->stored(granted)) {
            return impossible("the policy gives this job --{}, which needs Slurm {} or later",
                              field->option, field->since.to_text());
        }
        if (field->fits && !field->fits(granted, release)) return too_large(field->option);
    }
    const Count cores = cores_for_tasks(granted);
    if (cores > typed::largest_32_bits && cores != cores_for_tasks(request))
        return too_large("ntasks");
    return std::nullopt;
}

// Slurm's `_eval_nodes_spread` follows a null pointer for any resource that it counts for the job.
std::optional<Refusal> check_slurmctld_survives(const Job& job, SlurmRelease release) {
    if (!job.spread_job || release < SINCE_SPREAD_GPUS_CRASH || release >= SINCE_SPREAD_GPUS_FIXED)
        return std::nullopt;
    const auto has_any = [](const GresList& list) {
        return std::ranges::any_of(list, [](const Gres& gres) { return gres.count > 0; });
    };
    const bool counts_for_job =
        has_any(job.tres_per_job) || has_any(job.tres_per_task) ||
        (job.ntasks_per_gpu && gpu_count(job.gres) + gpu_count(job.tres_per_socket) == 0);
    if (!counts_for_job) return std::nullopt;
    return impossible(
        "this release of Slurm cannot spread a job that has GPUs or other resources for the job or "
        "for each task; leave out "
        "--spread-job, or ask for them with --gres");
}

std::optional<Refusal> check_update_as_given(const Update& update) {
    for (const auto list : gres_lists) {
        if (auto refusal = check_nothing_hidden(update.old.*list, update.updated.*list))
            return refusal;
    }
    if (auto refusal = check_bounds(update.old, update.updated)) return refusal;
    return check_needs_no_operator(update);
}

std::optional<Refusal> check_update_as_granted(const Update& update, const Job& granted,
                                               SlurmRelease release) {
    if (!update.details.het_job.empty() && granted != update.updated) {
        return Refusal{Cause::policy, "update",
                       fmt::format("this change would route a component anew, so update each by "
                                   "itself, as in: scontrol update job={}+{}",
                                   update.details.het_job, update.old.het_index.value_or(0))};
    }
    if (const auto key = key_that_may_fail_unseen(update, granted, release);
        !key.empty() && takes_several_steps(update.old, granted)) {
        return Refusal{Cause::policy, "update",
                       fmt::format("Slurm could make a part of this change and then fail at {0}; "
                                   "change {0} in an update of its own, or submit the job anew",
                                   key)};
    }
    for (const auto& field : job_fields()) {
        if (!field.update.is_open_to_users(release) && field.differs(update.updated, granted)) {
            return impossible(
                "this change calls for another --{}, which Slurm cannot give to a queued job; "
                "submit the job anew",
                field.option);
        }
    }
    if (auto refusal = check_slurmctld_survives(granted, release);
        refusal && !check_slurmctld_survives(update.old, release))
        return refusal;
    return check_edits_fit(update.updated, granted, release);
}

}  // namespace slurmgate
