// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/ranks.hpp"

#include <algorithm>
#include <csignal>
#include <future>
#include <set>
#include <thread>

#include "common/benchmark/commands.hpp"
#include "common/benchmark/run_variables.hpp"
#include "spank/resident/stack.hpp"
#include "spank/runtime/processes.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr int stack_samples = 3;
constexpr std::chrono::milliseconds between_samples{400};
constexpr std::size_t most_stacks_at_once = 32;

std::optional<Count> mpi_rank_of(pid_t process) {
    const std::string variables = '\0' + process_file(process, "environ");
    for (const std::string name : {"OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "PMIX_RANK="}) {
        if (const auto at = variables.find('\0' + name); at != variables.npos)
            return parse_count(variables.c_str() + at + 1 + name.size()).value_or(0);
    }
    return std::nullopt;
}

bool is_launcher(pid_t process) {
    const std::string name(trim(process_file(process, "comm")));
    return is_mpi_daemon(name) || name == "srun" || name == "slurmgate-stage" ||
           name == "orterun" || name == "prterun" || name.starts_with("mpirun") ||
           name.starts_with("mpiexec");
}

Json describe_samples(const std::vector<Result<Stack>>& samples) {
    std::set<std::string> calls;
    std::set<Strings> places;
    Json rank = Json::object();
    const auto waiting = std::ranges::find_if(
        samples, [](const auto& sample) { return sample && !sample->waits_at.empty(); });
    for (const auto& sample : samples) {
        // A stack that ends early could not be unwound.
        if (!sample ||
            (waiting != samples.end() && sample->frames.back() != (*waiting)->frames.back()))
            continue;
        calls.insert(sample->waits_at);
        places.insert(sample->frames);
        rank.set("frames", sample->frames).set("on_gpu", sample->waits_for_gpu);
    }
    if (calls.empty()) return rank.set("problem", samples.back().error());
    return rank.set("waits", calls.size() == 1 && !calls.contains(""))
        .set("moves", calls.size() > 1)
        .set("is_busy", places.size() > 1);
}

}  // namespace

std::vector<NodeRanks::Process> NodeRanks::processes() {
    std::vector<Process> found;
    const auto& alive = tasks_.alive();
    if (alive.empty()) return found;
    const ProcessTree tree;
    for (const auto& task : alive) {
        for (const pid_t process : tree.with_descendants(task.process)) {
            if (is_launcher(process)) continue;
            // mpirun starts the ranks of the script's own node without a step.
            const auto rank = mpi_rank_of(process);
            if (rank || task.step != script_step)
                found.push_back({task.step, rank.value_or(task.rank), process});
        }
    }
    return found;
}

Json NodeRanks::progress() {
    std::map<pid_t, StdioBuffers> kept;
    std::set<std::string> steps;
    Count written = 0;
    Count mebibytes_read = 0;
    Count buffered = 0;
    for (const auto& process : processes()) {
        steps.insert(process.step);
        const std::string counters = process_file(process.id, "io");
        written += parse_count(field_of(counters, "wchar")).value_or(0);
        // A rank that waits may poll a small file.
        mebibytes_read += parse_count(field_of(counters, "rchar")).value_or(0) >> 20U;
        buffered += kept.insert(*buffers_.try_emplace(process.id, process.id).first)
                        .first->second.waiting_bytes();
    }
    buffers_ = std::move(kept);
    const std::string sign = fmt::format("{} {} {} {}", join({steps.begin(), steps.end()}), written,
                                         mebibytes_read, buffered);
    return Json::object({{"progress", steps.empty() ? Json() : Json(sign)}});
}

Json NodeRanks::stacks() {
    // A rank may be a wrapper script with the program below it. That is its first process with MPI,
    // or else its last.
    std::vector<Process> ranks;
    for (const auto& process : processes()) {
        const auto known = std::ranges::find_if(ranks, [&](const Process& rank) {
            return rank.step == process.step && rank.rank == process.rank;
        });
        if (known == ranks.end()) {
            ranks.push_back(process);
        } else if (mpi_library_of(known->id).empty()) {
            *known = process;
        }
    }
    // Equal ranks travel together.
    std::map<std::string, std::pair<Json, std::vector<Count>>> groups;
    for (std::size_t first = 0; first < ranks.size(); first += most_stacks_at_once) {
        std::vector<std::future<Json>> results;
        for (std::size_t at = first; at < std::min(ranks.size(), first + most_stacks_at_once);
             ++at) {
            results.push_back(std::async(std::launch::async, [&rank = ranks[at]] {
                const std::string state = field_of(process_file(rank.id, "status"), "State");
                std::vector<Result<Stack>> samples{take_stack(rank.id)};
                while (samples.size() < stack_samples && samples.back()) {
                    std::this_thread::sleep_for(between_samples);
                    samples.push_back(take_stack(rank.id));
                }
                const Strings words = split(state, "()");
                return describe_samples(samples).set("state",
                                                     words.empty() ? "gone" : words.back());
            }));
        }
        for (std::size_t at = 0; at < results.size(); ++at) {
            const Json description = results[at].get();
            auto& group = groups[description.compact()];
            group.first = description;
            group.second.push_back(ranks[first + at].rank);
        }
    }
    Json list = Json::array();
    for (auto& [text, group] : groups) list.push(group.first.set("numbers", group.second));
    return Json::object({{"ranks", list}});
}

void NodeRanks::kill_all(const std::string& node_directory) {
    for (const auto& process : processes()) kill(process.id, SIGKILL);
    // Without cgroups, Slurm loses a rank whose launcher has died, and its step then never ends.
    const std::string mark = fmt::format("{}={}{}", node_directory_variable, node_directory, '\0');
    for (const pid_t process : ProcessTree().all()) {
        if (mpi_rank_of(process) && !is_launcher(process) &&
            process_file(process, "environ").find(mark) != std::string::npos)
            kill(process, SIGKILL);
    }
}

}  // namespace slurmgate::benchmark
