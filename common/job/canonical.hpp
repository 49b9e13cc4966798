// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/base/slurm_releases.hpp"
#include "common/job/job.hpp"

// What the plugin, reading Slurm's request, and the command, reading a command line, must do alike.
namespace slurmgate {

/// In the order of sbatch's manual.
constexpr std::array<std::string_view, 11> mail_types{
    "BEGIN",      "END",           "FAIL",          "REQUEUE",       "INVALID_DEPEND", "STAGE_OUT",
    "TIME_LIMIT", "TIME_LIMIT_90", "TIME_LIMIT_80", "TIME_LIMIT_50", "ARRAY_TASKS"};

inline constexpr std::array gres_lists{&Job::gres, &Job::tres_per_job, &Job::tres_per_socket,
                                       &Job::tres_per_task};

/// `--mail-type`'s value as `Job::mail_type`. Like Slurm, it is content with one known name.
Result<Names> parse_mail_types(std::string_view text);

/// A value of `--benchmark` or SLURM_BENCHMARK; nullopt for one that the plugin would ignore.
std::optional<bool> read_benchmark_switch(std::string_view value);

/// The generic resources in one of a request's TRES lists, such as `cpu=4,gres/gpu:2`. It refuses
/// text that Slurm might read differently.
Result<GresList> parse_requested_gres(std::string_view text);

/// Whether an entry of a TRES list is for CPUs or licenses, and so no generic resource.
bool is_other_tres(std::string_view entry);

/// The part for GPUs in a request's `tres_bind` or `tres_freq`, without its prefix.
std::string gpu_setting(std::string_view text);
/// The other parts, joined by `+`.
std::string other_settings(std::string_view text);

/// An element of `Job::spank_options`.
std::string option_entry(std::string_view name, std::string_view value);
/// An element of `Job::benchmark_options`, from the option's full name.
std::string benchmark_entry(std::string_view name, std::string_view value);

/// Slurm's own floor on a job's CPUs, which its clients work out from the tasks.
Count cores_for_tasks(const Job& job);

/// Gives a job with `--nodelist` at least as many nodes as it lists, where Slurm does. Since 23.02,
/// a list that is longer than the bottom of `--nodes` is a choice.
void demand_listed_nodes(Job& job, SlurmRelease release);

/// Removes from a whole job what depends on the client or on the release of Slurm that sent it.
void make_canonical(Job& job, SlurmRelease release);

/// The list that a job shows after an update whose text for it is not empty, and reads as `given`.
/// Only the empty text removes resources, so one that names none, as from `Gres=`, leaves the old
/// ones with a count of 0.
GresList gres_after_update(GresList old, const GresList& given);

/// Completes `updated`, which is `old` with an update's members laid over it, as the controller
/// would.
void complete_update(const Job& old, Job& updated, SlurmRelease release);

/// What an update of a whole heterogeneous job makes of another component. Slurm gives new generic
/// resources to one component only.
Job as_other_component(const Job& old, Job updated);

}  // namespace slurmgate
