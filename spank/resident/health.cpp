// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/health.hpp"

#include <sched.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

namespace slurmgate::benchmark {
namespace {

// What hangs for longer is a fault of its own.
constexpr std::chrono::seconds probe_timeout{20};
constexpr double seconds_per_test = 0.1;

Count number_in(const char* variable) {
    return parse_count(ProcessEnvironment().get(variable).value_or("")).value_or(0);
}

Result<> reach_directory(const std::string& path) {
    const auto end =
        run_process({.arguments = {"/bin/sh", "-c", R"(cd "$0")", path}, .timeout = probe_timeout});
    if (end && end->succeeded()) return {};
    return failure("it {} the working directory {}",
                   end && end->cause == Completion::Cause::timed_out ? "hangs on" : "cannot enter",
                   path);
}

// Without the vendor's tool, there is only Slurm's word for the GPUs.
Result<> count_gpus(Count expected) {
    struct Tool {
        Arguments command;
        Strings line_starts;
    };
    const std::array tools{Tool{{"nvidia-smi", "-L"}, {"GPU ", "MIG "}},
                           Tool{{"rocm-smi", "--showid", "--csv"}, {"card"}}};
    // One system image may hold the tools of both vendors.
    Result<> outcome;
    Count most = 0;
    for (const auto& [command, line_starts] : tools) {
        const auto end = expected > 0
                             ? run_process({.arguments = command, .timeout = probe_timeout})
                             : failure("no GPUs");
        if (!end) continue;
        Count found = 0;
        for (const auto& start : line_starts) {
            const Strings lines = split(end->output, "\n");
            found = std::max<Count>(found, std::ranges::count_if(lines, [&](const auto& line) {
                                        return line.starts_with(start);
                                    }));
        }
        if (found >= expected) return {};
        if (!outcome && found <= most) continue;
        most = found;
        outcome = end->cause == Completion::Cause::timed_out
                      ? failure("{} hangs", command.front())
                      : failure("{} finds {} of its {}", command.front(), found,
                                counted(expected, "GPU"));
    }
    return outcome;
}

struct Rates {
    /// In the fastest burst, which other processes do not disturb.
    double peak = 0;
    double sustained = 0;
};

template <class Burst>
Rates rates_of(const Burst& burst) {
    Rates rates;
    Count bursts = 0;
    const Stopwatch whole;
    do {
        const Stopwatch one;
        burst(bursts++);
        rates.peak = std::max(rates.peak, 1 / one.seconds());
    } while (whole.seconds() < seconds_per_test);
    rates.sustained = static_cast<double>(bursts) / whole.seconds();
    return rates;
}

std::pair<Rates, Rates> measure_thread(std::size_t bytes) {
    constexpr std::size_t block = 1 << 18;
    const std::size_t blocks = std::max<std::size_t>(bytes / block, 2);
    std::vector<char> memory(blocks * block, 1);
    volatile double seed = 1;
    const Rates cpu = rates_of([&](Count /*number*/) {
        constexpr int steps = 20'000;
        double value = seed;
        for (int step = 0; step < steps; ++step) value = value * 0.999 + 1;
        seed = value;
    });
    return {cpu, rates_of([&](Count number) {
                std::memcpy(&memory[number % blocks * block],
                            &memory[(number + blocks / 2) % blocks * block], block);
                seed = memory[number % memory.size()];
            })};
}

}  // namespace

std::uint64_t room_in(const std::string& directory) {
    struct statvfs status {};
    return statvfs(directory.c_str(), &status) == 0
               ? std::uint64_t{status.f_bavail} * status.f_frsize
               : 0;
}

Result<> inspect_node(const std::string& working_directory, const std::string& node_directory,
                      std::uint64_t bytes_needed, const Strings& commands,
                      const StageConfig& config) {
    if (auto reached = reach_directory(working_directory); !reached) return reached;
    if (const auto room = room_in(node_directory); room < bytes_needed)
        return failure("its TmpFS has {} MiB free, and the job needs {}", room >> 20U,
                       divide_rounding_up(bytes_needed, 1U << 20U));
    if (auto found = count_gpus(number_in("SLURM_GPUS_ON_NODE")); !found) return found;
    for (const auto& command : commands) {
        const auto result =
            run_command({.arguments = {"/bin/sh", "-c", R"(cd "$0" && exec /bin/sh -c -- "$1" >&2)",
                                       working_directory, command},
                         .timeout = config.run_options.stage_timeout},
                        config);
        if (result.has_failed()) return failure("the check failed: {}", result.message);
    }
    return {};
}

Json measure_speed(std::uint64_t most_bytes) {
    constexpr std::uint64_t bytes_per_thread = 8 << 20;
    cpu_set_t allowed;
    const Count usable =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    const Count threads = std::clamp<Count>(number_in("SLURM_CPUS_ON_NODE"), 1, usable);
    std::vector<std::future<std::pair<Rates, Rates>>> results;
    for (Count thread = 0; thread < threads; ++thread)
        results.push_back(std::async(std::launch::async, measure_thread,
                                     std::min(bytes_per_thread, most_bytes / threads)));
    std::array<double, 3> means{};
    for (auto& result : results) {
        const auto [cpu, memory] = result.get();
        means = {means[0] + cpu.peak, means[1] + cpu.sustained, means[2] + memory.sustained};
    }
    for (double& mean : means) mean /= static_cast<double>(threads);
    return Json::object({{"threads", threads},
                         {"is_shared", threads < std::thread::hardware_concurrency()},
                         {"clock", means[0]},
                         {"cpu", means[1]},
                         {"memory", means[2]}});
}

}  // namespace slurmgate::benchmark
