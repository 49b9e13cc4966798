// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <optional>
#include <thread>

#include "common/base/files.hpp"

namespace slurmgate {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds longest_pause{50};
constexpr milliseconds exit_timeout{2000};
constexpr milliseconds exit_poll_period{5};

// One output stream of the child. Until it is opened, it does nothing.
struct Capture {
    Descriptor reader;
    Descriptor writer;
    std::string text;

    bool open() {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
        reader = Descriptor(ends[0]);
        writer = Descriptor(ends[1]);
        return fcntl(reader.get(), F_SETFL, O_NONBLOCK) == 0;
    }

    // Takes one pipe's worth at most, so that an endless writer cannot put off the timeout.
    void collect() {
        if (!reader) return;
        std::string chunk(65'536, '\0');
        const auto count = read(reader.get(), chunk.data(), chunk.size());
        if (count == 0) reader = Descriptor();
        if (count <= 0) return;
        const auto room = Completion::max_captured_bytes - text.size();
        text.append(chunk, 0, std::min(static_cast<std::size_t>(count), room));
    }
};

// Does not reap the child, so that its pid stays safe to signal.
void await_exit(pid_t child) {
    const auto deadline = Clock::now() + exit_timeout;
    siginfo_t info{};
    while (waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid == 0 && Clock::now() < deadline) {
        std::this_thread::sleep_for(exit_poll_period);
    }
}

void stop(pid_t child, bool whole_group) {
    for (const int signal : {SIGTERM, SIGKILL}) {
        kill(whole_group ? -child : child, signal);
        await_exit(child);
    }
    waitpid(child, nullptr, WNOHANG);
}

}  // namespace

Result<pid_t> start_process(const ProgramCall& invocation, Streams streams) {
    std::vector<char*> argv;
    argv.reserve(invocation.arguments.size() + 1);
    for (const auto& word : invocation.arguments) argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (streams.output >= 0)
        posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
    if (streams.errors >= 0)
        posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
    if (streams.input >= 0) {
        posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
    } else {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    const int grouping = invocation.own_process_group ? POSIX_SPAWN_SETPGROUP : 0;
    posix_spawnattr_setflags(
        &attributes, static_cast<short>(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | grouping));

    pid_t child = 0;
    char* const* environment = invocation.environment ? invocation.environment : environ;
    const int error =
        posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) return failure("cannot run {}: {}", argv[0], error_text(error));
    return child;
}

Result<Completion> run_process(const ProgramCall& invocation) {
    const std::string& program = invocation.arguments.at(0);
    Capture output;
    Capture errors;
    if (invocation.capture_output && !(output.open() && errors.open())) {
        return failure("cannot run {}: {}", program, error_text(errno));
    }
    const auto child =
        start_process(invocation, {.output = output.writer.get(), .errors = errors.writer.get()});
    if (!child) return tl::make_unexpected(child.error());
    output.writer = Descriptor();
    errors.writer = Descriptor();

    // Wakes `poll` when the child ends. On a kernel without pidfd it is -1, which `poll` ignores.
    const Descriptor exit_notice(static_cast<int>(syscall(SYS_pidfd_open, *child, 0)));

    using Cause = Completion::Cause;
    const auto deadline = Clock::now() + invocation.timeout;
    std::optional<Cause> cause;
    int code = 0;
    for (milliseconds pause{1}; !cause; pause = std::min(pause + pause, longest_pause)) {
        std::array<pollfd, 3> events{{{output.reader.get(), POLLIN, 0},
                                      {errors.reader.get(), POLLIN, 0},
                                      {exit_notice.get(), POLLIN, 0}}};
        poll(events.data(), events.size(), static_cast<int>(pause.count()));
        int status = 0;
        const pid_t ended = waitpid(*child, &status, WNOHANG);
        if (ended < 0) return failure("cannot wait for {}: {}", program, error_text(errno));
        output.collect();
        errors.collect();
        if (ended > 0) {
            cause = WIFEXITED(status) ? Cause::exited : Cause::signalled;
            code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
        } else if (Clock::now() >= deadline) {
            cause = Cause::timed_out;
        } else if (invocation.keep_waiting && !invocation.keep_waiting()) {
            cause = Cause::abandoned;
        }
        if (cause && ended == 0) stop(*child, invocation.own_process_group);
    }
    return Completion{*cause, code, std::move(output.text), std::move(errors.text)};
}

}  // namespace slurmgate
