// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/layout.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

namespace slurmgate::pbs {
namespace {

using Chunks = std::vector<PbsChunk>;

bool has_any(const Overrides& overrides, std::initializer_list<std::string_view> names) {
    return std::any_of(names.begin(), names.end(),
                       [&](auto name) { return overrides.contains(name); });
}

std::optional<Count> count_given(const Overrides& overrides, std::string_view name) {
    const auto found = overrides.find(name);
    const Count count = found == overrides.end() ? 0 : parse_count(found->second).value_or(0);
    return count > 0 ? std::optional(count) : std::nullopt;
}

Count total(const Chunks& chunks, Count PbsChunk::*member) {
    Count sum = 0;
    for (const auto& chunk : chunks) sum += chunk.count * chunk.*member;
    return sum;
}

Count number_of(const Chunks& chunks) {
    Count sum = 0;
    for (const auto& chunk : chunks) sum += chunk.count;
    return sum;
}

template <class Reading>
bool agree(const Chunks& chunks, Reading read) {
    return std::all_of(chunks.begin(), chunks.end(),
                       [&](const auto& chunk) { return read(chunk) == read(chunks.front()); });
}

std::optional<Size> mem_per_cpu(const PbsChunk& chunk) {
    if (!chunk.mem) return std::nullopt;
    return Size{divide_rounding_up(chunk.mem->mebibytes, chunk.ncpus)};
}

PbsChunk merged(const Chunks& chunks) {
    PbsChunk whole = chunks.front();
    whole.count = 1;
    whole.ncpus = total(chunks, &PbsChunk::ncpus);
    whole.mpiprocs = total(chunks, &PbsChunk::mpiprocs);
    whole.ngpus = total(chunks, &PbsChunk::ngpus);
    Count mebibytes = 0;
    for (const auto& chunk : chunks)
        mebibytes += chunk.count * chunk.mem.value_or(Size{}).mebibytes;
    if (mebibytes > 0) whole.mem = Size{mebibytes};
    return whole;
}

// Slurm gives each task the same CPUs, GPUs and memory, so chunks can share nodes only if they
// divide into equal tasks.
std::string_view obstacle_to_sharing(const Chunks& chunks) {
    for (const auto& chunk : chunks) {
        if (chunk.ncpus % chunk.mpiprocs != 0) return "ncpus is no multiple of mpiprocs";
        if (chunk.ngpus % chunk.mpiprocs != 0) return "ngpus is no multiple of mpiprocs";
    }
    if (!agree(chunks, [](const auto& chunk) { return chunk.ncpus / chunk.mpiprocs; }))
        return "they differ in CPUs per rank";
    if (!agree(chunks, [](const auto& chunk) { return chunk.ngpus / chunk.mpiprocs; }))
        return "they differ in GPUs per rank";
    return agree(chunks, mem_per_cpu) ? "" : "they differ in memory per CPU";
}

void set_tasks(const Chunks& chunks, bool own_nodes, const Overrides& overrides, Job& job) {
    const PbsChunk& first = chunks.front();
    job.min_nodes = own_nodes ? number_of(chunks) : 1;
    job.max_nodes = number_of(chunks);
    if (const auto nodes = overrides.find("nodes"); nodes != overrides.end()) {
        if (const Strings bounds = split(nodes->second, "-,"); !bounds.empty()) {
            job.min_nodes = parse_count(bounds.front()).value_or(1);
            job.max_nodes = parse_count(bounds.back()).value_or(*job.min_nodes);
        }
    }
    job.ntasks = count_given(overrides, "ntasks");
    job.ntasks_per_node = count_given(overrides, "ntasks-per-node");
    if (own_nodes && !job.ntasks && !job.ntasks_per_node) job.ntasks_per_node = first.mpiprocs;
    if (!job.ntasks) {
        job.ntasks = own_nodes ? product(*job.min_nodes, *job.ntasks_per_node)
                               : total(chunks, &PbsChunk::mpiprocs);
    } else if (job.ntasks_per_node && !overrides.contains("nodes")) {
        job.min_nodes = job.max_nodes = divide_rounding_up(*job.ntasks, *job.ntasks_per_node);
    }
    job.min_nodes = std::min(job.min_nodes, job.ntasks);
    job.max_nodes = std::min(job.max_nodes, job.ntasks);
    job.use_min_nodes = job.use_min_nodes || (!own_nodes && !overrides.contains("nodes"));
}

void set_cores(const Chunks& chunks, const Overrides& overrides, SlurmRelease release, Job& job) {
    const PbsChunk& first = chunks.front();
    // Newer releases would leave out the CPUs that belong to no rank.
    const Count per_rank = release >= SINCE_TASKS_DECIDE_CPUS
                               ? divide_rounding_up(first.ncpus, first.mpiprocs)
                               : first.ncpus / first.mpiprocs;
    job.cpus_per_task = count_given(overrides, "cpus-per-task");
    if (!job.cpus_per_task && per_rank > 1 && !overrides.contains("cpus-per-gpu"))
        job.cpus_per_task = per_rank;
    job.mincpus = count_given(overrides, "mincpus");
    if (!has_any(overrides,
                 {"mincpus", "ntasks", "ntasks-per-node", "cpus-per-task", "cpus-per-gpu"})) {
        // Each node then holds a whole chunk at least.
        job.mincpus = std::min_element(chunks.begin(), chunks.end(), [](auto& one, auto& other) {
                          return one.ncpus < other.ncpus;
                      })->ncpus;
    }
    job.mincpus = std::max(job.mincpus, job.cpus_per_task);
    job.min_cores.reset();
}

void set_gpus(const PbsChunk& chunk, const std::string& type, bool own_nodes,
              const Overrides& overrides, Job& job) {
    const auto gres = overrides.find("gres");
    if (chunk.ngpus == 0 ||
        (gres != overrides.end() && gres->second.find("gpu") != std::string::npos) ||
        has_any(overrides,
                {"gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task", "ntasks-per-gpu"}))
        return;
    std::erase_if(job.gres, [](const Gres& one) { return one.is_gpu(); });
    if (own_nodes) {
        job.gres.push_back({"gpu", type, chunk.ngpus});
    } else {
        job.tres_per_task.push_back({"gpu", type, chunk.ngpus / chunk.mpiprocs});
    }
}

void set_other_gres(const NodeKind& node, const Overrides& overrides, Job& job) {
    if (overrides.contains("gres")) return;
    std::erase_if(job.gres, [&](const Gres& one) { return node.gres.contains(one.name); });
    for (const auto& [name, count] : node.gres) job.gres.push_back({name, "", count});
}

}  // namespace

Result<> lay_out(const Resources& resources, const Overrides& overrides, SlurmRelease release,
                 Job& job) {
    const bool sets_memory = !has_any(overrides, {"mem", "mem-per-cpu", "mem-per-gpu"});
    if (resources.exclusive && !job.sharing) job.sharing = Sharing::exclusive;
    if (sets_memory && resources.mem) job.mem = resources.mem;
    set_other_gres(resources.node, overrides, job);
    if (resources.chunks.empty()) return {};

    const bool packed = resources.placement == Placement::pack;
    const Chunks chunks = packed ? Chunks{merged(resources.chunks)} : resources.chunks;
    const PbsChunk& first = chunks.front();
    const bool alike = agree(chunks, [](const auto& chunk) {
        return std::tie(chunk.ncpus, chunk.mpiprocs, chunk.ngpus, chunk.mem);
    });
    const auto obstacle = resources.placement == Placement::scatter ? "each is to have its own node"
                                                                    : obstacle_to_sharing(chunks);
    if (!alike && !obstacle.empty()) {
        return failure(
            "Slurm cannot give one job these unequal chunks, because {}; make them alike, or "
            "submit a heterogeneous job with #SBATCH hetjob",
            obstacle);
    }
    // The ranks of a chunk share its GPUs, which they would not as --gpus-per-task.
    const bool own_nodes = alike && (!obstacle.empty() || number_of(chunks) == 1 ||
                                     (first.ngpus > 0 && first.mpiprocs > 1) ||
                                     has_any(overrides, {"nodes", "ntasks-per-node"}));
    set_tasks(chunks, own_nodes, overrides, job);
    set_cores(chunks, overrides, release, job);
    set_gpus(first, resources.node.gpu_type, own_nodes, overrides, job);
    if (sets_memory && first.mem) {
        job.mem = own_nodes ? first.mem : std::nullopt;
        job.mem_per_cpu = own_nodes ? std::nullopt : mem_per_cpu(first);
    }
    return {};
}

}  // namespace slurmgate::pbs
