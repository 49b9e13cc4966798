// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/canonical.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "common/base/files.hpp"
#include "common/benchmark/values.hpp"
#include "common/job/geometry.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t mail_types_in_all = 6;

void normalise_nodelist(Job& job, SlurmRelease release) {
    if (job.nodelist.names().empty()) return;
    job.nodelist = fold_hosts(job.nodelist.names());
    demand_listed_nodes(job, release);
}

// Of two counts for one resource Slurm takes the later, unless that is 0.
void drop_repeats(GresList& list) {
    if (list.size() < 2) return;
    GresList kept;
    std::map<std::pair<std::string, std::string>, std::size_t> places;
    for (const auto& gres : list) {
        const auto [place, is_new] = places.try_emplace({gres.name, gres.type}, kept.size());
        if (is_new) kept.push_back(gres);
        if (gres.count > 0) kept[place->second].count = gres.count;
    }
    list = std::move(kept);
}

void normalise_spellings(Job& job) {
    for (const auto list : gres_lists) drop_repeats(job.*list);
    if (job.mem_per_cpu == Size{}) job.mem = std::exchange(job.mem_per_cpu, std::nullopt);
    if (!job.chdir.empty()) job.chdir = normal_path(job.chdir, "/");
    for (auto* path : {&job.input, &job.output, &job.error}) {
        if (!path->empty()) *path = normal_path(*path, job.chdir.empty() ? "/" : job.chdir);
    }
    if (job.input == "/dev/null") job.input.clear();
}

bool is_for_gpus(const std::string& setting) {
    return setting.starts_with("gpu:") || setting.starts_with("gres/gpu:");
}

// Since 23.11 the clients bind each task to the resources that it asked for.
void drop_implied_bindings(Job& job) {
    if (job.tres_per_task.empty()) return;
    Names others = split(job.tres_bind, "+");
    for (const auto& gres : job.tres_per_task) {
        const auto implied = fmt::format("per_task:{}", gres.count);
        if (gres.is_gpu() && job.gpu_bind == implied) job.gpu_bind.clear();
        std::erase(others, fmt::format("gres/{}:{}", gres.name, implied));
    }
    job.tres_bind = join(others, "+");
}

void drop_implied_floor(Job& job) {
    const auto floor = std::exchange(job.min_cores, std::nullopt);
    if (floor > requested_cores(job)) job.min_cores = floor;
}

}  // namespace

Result<Names> parse_mail_types(std::string_view text) {
    const Names asked = split(lower(text));
    Names types;
    if (contains(asked, "none")) return types;
    for (std::size_t at = 0; at < mail_types.size(); ++at) {
        if (contains(asked, lower(mail_types.at(at))) ||
            (at < mail_types_in_all && contains(asked, "all"))) {
            types.emplace_back(mail_types.at(at));
        }
    }
    if (types.empty()) return failure("'{}' is not a mail type such as END, FAIL or ALL", text);
    return types;
}

std::optional<bool> read_benchmark_switch(std::string_view value) {
    const auto on = benchmark::parse_switch(value == "(null)" ? "on" : value);
    return on ? std::optional(*on) : std::nullopt;
}

bool is_other_tres(std::string_view entry) {
    return entry.starts_with("cpu=") || entry.starts_with("cpu:") || entry.starts_with("license/");
}

Result<GresList> parse_requested_gres(std::string_view text) {
    Strings entries;
    for (const auto& entry : split(text)) {
        const bool prefixed = entry.starts_with("gres:") || entry.starts_with("gres/");
        // Slurm looks for its prefix anywhere in the text, and knows no parentheses here.
        const bool plain = entry.find("gres") == std::string::npos;
        if ((is_other_tres(entry) && plain) || (prefixed && entry.size() == 5)) continue;
        if (!prefixed || entry.find_first_of("()") != std::string::npos) {
            return failure("'{}' is not a resource such as gres:gpu:2 or gres/gpu:a100:2", entry);
        }
        entries.push_back(entry);
    }
    return parse_gres(join(entries, ","));
}

std::string gpu_setting(std::string_view text) {
    for (const auto& entry : split(text, "+;")) {
        if (is_for_gpus(entry)) return entry.substr(entry.find(':') + 1);
    }
    return {};
}

std::string other_settings(std::string_view text) {
    Strings entries = split(text, "+;");
    std::erase_if(entries, is_for_gpus);
    return join(entries, "+");
}

std::string option_entry(std::string_view name, std::string_view value) {
    const bool is_flag = value.empty() || value == "(null)";
    return replace_all(name, "-", "_") + (is_flag ? "" : "=" + std::string(value));
}

std::string benchmark_entry(std::string_view name, std::string_view value) {
    return option_entry(name.substr(name.find('-') + 1), value);
}

Count cores_for_tasks(const Job& job) {
    const Count nodes = node_count(job);
    const Count for_tasks =
        product(std::max(task_count(job), nodes), job.cpus_per_task.value_or(1));
    return std::max(job.overcommit ? nodes : for_tasks, job.min_cores.value_or(1));
}

void demand_listed_nodes(Job& job, SlurmRelease release) {
    const Count listed = job.nodelist.names().size();
    if (!job.max_nodes || (release < SINCE_NODELIST_AS_CHOICE && listed <= *job.max_nodes))
        job.min_nodes = std::max(job.min_nodes.value_or(0), listed);
}

void make_canonical(Job& job, SlurmRelease release) {
    normalise_spellings(job);
    drop_implied_bindings(job);
    std::sort(job.spank_options.begin(), job.spank_options.end());
    std::sort(job.benchmark_options.begin(), job.benchmark_options.end());
    // From --ntasks-per-node, older clients work out the tasks and newer ones the nodes.
    if (job.ntasks_per_node && job.ntasks && !job.max_nodes &&
        job.min_nodes == divide_rounding_up(*job.ntasks, *job.ntasks_per_node)) {
        job.min_nodes.reset();
    }
    normalise_nodelist(job, release);
    if (job.ntasks_per_node && !job.ntasks) {
        job.ntasks = product(node_count(job), *job.ntasks_per_node);
    }
    drop_implied_floor(job);
}

GresList gres_after_update(GresList old, const GresList& given) {
    if (!given.empty()) return given;
    for (auto& gres : old) gres.count = 0;
    return old;
}

Job as_other_component(const Job& old, Job updated) {
    for (const auto list : gres_lists) updated.*list = old.*list;
    updated.cpus_per_gpu = old.cpus_per_gpu;
    updated.mem_per_gpu = old.mem_per_gpu;
    return updated;
}

void complete_update(const Job& old, Job& updated, SlurmRelease release) {
    if (updated == old) return;
    normalise_spellings(updated);
    if (updated.mem_per_gpu && updated.mem_per_gpu != old.mem_per_gpu) {
        if (updated.mem == old.mem) updated.mem.reset();
        if (updated.mem_per_cpu == old.mem_per_cpu) updated.mem_per_cpu.reset();
    } else if (std::tie(updated.mem, updated.mem_per_cpu) != std::tie(old.mem, old.mem_per_cpu)) {
        updated.mem_per_gpu.reset();
    }
    if (updated.nodelist != old.nodelist) normalise_nodelist(updated, release);
    if (updated.min_nodes != old.min_nodes && updated.ntasks) {
        updated.ntasks = std::max(updated.ntasks, updated.min_nodes);
    }
    // Fewer tasks or nodes do not lower the floor that the job was submitted with.
    if (!updated.min_cores && cores_for_tasks(old) > requested_cores(updated)) {
        updated.min_cores = cores_for_tasks(old);
    }
}

}  // namespace slurmgate
