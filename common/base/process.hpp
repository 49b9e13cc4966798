// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/wait.h>

#include <chrono>
#include <functional>
#include <string>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate {

/// A program to run, with no shell in between. It reads /dev/null and starts with default signal
/// handling and no other descriptors, whatever its parent has blocked or left open.
struct ProgramCall {
    /// The first is the program, looked up in the caller's PATH unless it has a slash.
    Arguments arguments;
    std::chrono::milliseconds timeout{};
    /// Null for the caller's own.
    char* const* environment = nullptr;
    /// If false, the program writes to the caller's standard output and error.
    bool capture_output = true;
    /// With its own group, stopping the program also stops its children, but a terminal's ^C no
    /// longer reaches it.
    bool own_process_group = true;
    /// Asked several times a second; false stops the program.
    std::function<bool()> keep_waiting;
};

/// The exit code that a shell reports for a process killed by this signal.
constexpr int exit_code_for_signal(int signal) { return 128 + signal; }

/// The shell's exit code for a wait status from `waitpid` or from Slurm.
constexpr int exit_code_of(int status) {
    return WIFSIGNALED(status) ? exit_code_for_signal(WTERMSIG(status)) : WEXITSTATUS(status);
}

struct Completion {
    enum class Cause { exited, signalled, timed_out, abandoned };
    /// Captured output is cut off at this size, for each stream.
    static constexpr std::size_t max_captured_bytes = 1 << 20;

    Cause cause = Cause::exited;
    /// The exit code, or the signal's number.
    int code = 0;
    std::string output;
    std::string errors;

    bool succeeded() const { return cause == Cause::exited && code == 0; }
};

/// Fails only if the program could not be started or watched. A program that must be stopped gets
/// SIGTERM, then SIGKILL; one that is stuck in the kernel even so is left behind.
Result<Completion> run_process(const ProgramCall& invocation);

/// Descriptors for a program's standard streams.
struct Streams {
    /// /dev/null if negative.
    int input = -1;
    /// The caller's own if negative.
    int output = -1;
    int errors = -1;
};

/// Returns at once. The caller must wait for the process.
Result<pid_t> start_process(const ProgramCall& invocation, Streams streams);

}  // namespace slurmgate
