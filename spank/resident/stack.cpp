// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/resident/stack.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "common/base/process.hpp"

namespace slurmgate::benchmark {
namespace {

bool is_gpu_call(const std::string& name) {
    return (name.starts_with("cu") || name.starts_with("hip")) && name.ends_with("Synchronize");
}

bool is_waiting_call(const std::string& function) {
    const std::string name = lower(function);
    constexpr std::array prefixes{"mpi_", "pmpi_", "shmem_", "nccl"};
    return is_gpu_call(function) || std::ranges::any_of(prefixes, [&](const char* prefix) {
               return name.starts_with(prefix);
           });
}

}  // namespace

Stack parse_stack(const std::string& output) {
    Stack stack;
    bool needs_caller = false;
    // #NUMBER ADDRESS [FUNCTION] - MODULE
    for (const auto& line : split(output, "\n")) {
        const auto dash = line.rfind(" - ");
        const Strings words = split(line.substr(0, dash), " ");
        if (!line.starts_with('#') || words.size() < 2) continue;
        const std::string module =
            dash == line.npos ? "?"
                              : std::filesystem::path(line.substr(dash + 3)).filename().string();
        std::string name =
            words.size() > 2 ? join({words.begin() + 2, words.end()}, " ") : "[" + module + "]";
        name = name.substr(0, name.find('@'));
        if (name.starts_with("__libc_start")) break;
        if (std::exchange(needs_caller, false)) stack.waits_at += " " + words[1];
        // Within the call, the waiting ranks differ from one moment to the next.
        if (is_waiting_call(name) && module.starts_with("lib")) {
            if (lower(name).starts_with("pmpi")) name.erase(0, 1);
            stack = {.waits_at = name, .waits_for_gpu = is_gpu_call(name)};
            needs_caller = true;
        }
        if (stack.frames.empty() || stack.frames.back() != name) stack.frames.push_back(name);
        if (name == "main") break;
    }
    return stack;
}

Result<Stack> take_stack(pid_t process) {
    constexpr std::chrono::seconds timeout{10};
    // No variable may send it to a server for debugging symbols.
    const std::array<char*, 1> no_variables{};
    const auto end = run_process(
        {.arguments = {"eu-stack", "-1", "-m", "-n", "200", "-p", std::to_string(process)},
         .timeout = timeout,
         .environment = no_variables.data()});
    if (!end) return failure("{}; it is in the package elfutils", end.error());
    Stack stack = parse_stack(end->output);
    if (!stack.frames.empty()) return stack;
    if (end->cause == Completion::Cause::timed_out)
        return failure("it cannot be stopped, as when it waits for a disk");
    const bool is_forbidden = end->errors.find("not permitted") != std::string::npos ||
                              end->errors.find("denied") != std::string::npos;
    return failure("{}", is_forbidden ? "attaching is forbidden" : "eu-stack has found none");
}

}  // namespace slurmgate::benchmark
