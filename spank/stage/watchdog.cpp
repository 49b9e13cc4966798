// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/watchdog.hpp"

#include <algorithm>
#include <filesystem>

#include "common/base/files.hpp"

namespace slurmgate::benchmark {
namespace {

constexpr std::chrono::seconds shortest_period{1};
constexpr std::chrono::seconds longest_period{3};
constexpr std::chrono::seconds time_to_tell_progress{5};
constexpr std::chrono::seconds time_to_take_stacks{120};

}  // namespace

Watchdog::Watchdog(Run& run, std::chrono::seconds patience, Names nodes)
    : run_(run),
      nodes_(std::move(nodes)),
      patience_(patience),
      period_(std::clamp(patience / 4, shortest_period, longest_period)) {
    std::erase_if(nodes_, [&](const auto& node) { return run.residents->lost().contains(node); });
}

// C's buffers can be read from outside, but only where attaching is allowed. Otherwise the ranks
// get a terminal.
Work::Variables Watchdog::variables() {
    Work::Variables all{{"PYTHONUNBUFFERED", "1"}, {"GFORTRAN_UNBUFFERED_PRECONNECTED", "y"}};
    if (parse_count(trim(read_file("/proc/sys/kernel/yama/ptrace_scope", 64).value_or("")))
            .value_or(0) > 0)
        all["SLURM_UNBUFFEREDIO"] = "1";
    return all;
}

// While the job's output grows, the nodes are left in peace.
bool Watchdog::has_progress() {
    std::string sign;
    for (const std::string& path : {std::string("/proc/self/fd/1"), std::string("/proc/self/fd/2"),
                                    run_.destinations->output}) {
        std::error_code error;
        sign += std::to_string(std::filesystem::file_size(path, error)) + " ";
    }
    if (std::exchange(output_sign_, sign) != sign) return true;
    const auto before = node_signs_;
    for (const auto& [node, reply] :
         run_.residents->ask(Json::object({{"do", "progress"}}), time_to_tell_progress, nodes_)) {
        if (reply["error"].is_null()) node_signs_[node] = reply["progress"].text().value_or("");
    }
    // Between its steps, a script may take as long as it likes.
    return node_signs_ != before ||
           std::ranges::all_of(node_signs_, [](const auto& node) { return node.second.empty(); });
}

std::optional<Hang> Watchdog::look() {
    const bool has_moved = has_progress();
    // A long gap counts only in part, since the job may have been suspended.
    silence_ += std::min<std::chrono::duration<double>>(
        std::chrono::duration<double>(since_look_.seconds()), 2 * period_);
    if (has_moved) silence_ = {};
    since_look_ = {};
    if (silence_ < patience_) return std::nullopt;
    auto hang = find_hang(
        run_.residents->ask(Json::object({{"do", "stacks"}}), time_to_take_stacks, nodes_));
    // The stacks take a while, and the work may have gone on meanwhile.
    if (hang && has_progress()) hang.reset();
    if (!hang)
        run_.config.tell(StageConfig::decisions, "watchdog: the ranks are silent, but at work");
    silence_ = {};
    since_look_ = {};
    return hang;
}

}  // namespace slurmgate::benchmark
