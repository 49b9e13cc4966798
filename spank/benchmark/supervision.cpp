// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/benchmark/supervision.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.hpp"
#include "common/benchmark/request.hpp"
#include "spank/benchmark/stage_call.hpp"

namespace slurmgate::benchmark {
namespace {

struct Channel {
    Descriptor ours;
    Descriptor supervisors;
};

Channel open_channel() {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Not through Slurm's log, whose lock another thread may have held at the fork.
[[noreturn]] void give_up() {
    std::perror("benchmark: error: cannot start slurmgate-stage");
    _exit(EXIT_FAILURE);
}

[[noreturn]] void execute(const Arguments& command, const std::vector<int>& sockets,
                          char* const* entries) {
    std::vector<char*> argv;
    for (const auto& word : command) argv.push_back(const_cast<char*>(word.c_str()));
    argv.push_back(nullptr);
    if (std::ranges::all_of(sockets, [](int socket) { return fcntl(socket, F_SETFD, 0) == 0; }))
        execve(argv[0], argv.data(), entries);
    give_up();
}

Arguments stage_command(const char* role, const std::vector<pid_t>& work,
                        const std::vector<int>& sockets, const Arguments& arguments) {
    // fmt::join would bring the shared libfmt into Slurm's commands.
    const auto listed = [](const auto& numbers) {
        Strings words;
        for (const auto number : numbers) words.push_back(std::to_string(number));
        return join(words, ",");
    };
    Arguments command{stage_program(), role, listed(work), listed(sockets)};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
}

bool await_permission(const Descriptor& socket, Environment& environment) {
    std::string entry;
    char byte = 0;
    while (TEMP_FAILURE_RETRY(read(socket.get(), &byte, 1)) == 1) {
        if (byte != '\0') {
            entry += byte;
            continue;
        }
        if (entry.empty()) {
            forget_command_options(environment);
            return true;
        }
        const auto equals = entry.find('=');
        if (equals == entry.npos) {
            environment.unset(entry);
        } else {
            environment.set(entry.substr(0, equals), entry.substr(equals + 1));
        }
        entry.clear();
    }
    return false;
}

struct SallocState {
    Arguments plugstack_arguments;
    std::optional<std::string> enclosing_job;
    pid_t process = 0;
};

// Never destroyed: salloc may fork while it exits.
SallocState& salloc_state() {
    static auto* const state = new SallocState;
    return *state;
}

void after_fork_of_salloc() noexcept {
    ProcessEnvironment environment;
    const auto job = environment.get("SLURM_JOB_ID");
    // Only the fork for the command comes after the new job's variables are set.
    if (getppid() != salloc_state().process || !job || job == salloc_state().enclosing_job) return;
    Arguments arguments = salloc_state().plugstack_arguments;
    arguments.insert(arguments.begin(), {*job, ""});
    // salloc signals this process group, but its own setpgid fails once this process has called
    // exec.
    setpgid(0, 0);
    continue_under_supervisor("salloc", arguments, environ, environment);
}

struct SrunState {
    pid_t process = 0;
    pid_t supervisor = 0;
    int socket = -1;
};

void at_exit_of_srun(int status, void* argument) {
    const auto& state = *static_cast<const SrunState*>(argument);
    if (getpid() != state.process) return;
    const auto code = static_cast<unsigned char>(status);
    send(state.socket, &code, 1, MSG_NOSIGNAL);
    int end = 0;
    TEMP_FAILURE_RETRY(waitpid(state.supervisor, &end, 0));
    if (code == 0 && WIFEXITED(end) && WEXITSTATUS(end) != 0) {
        std::fflush(nullptr);
        _exit(WEXITSTATUS(end));
    }
}

}  // namespace

void continue_under_supervisor(const char* role, const Arguments& arguments, char* const* entries,
                               Environment& environment, Count attempts) {
    std::vector<pid_t> children;
    std::vector<int> sockets;
    Channel channel;
    for (pid_t child = 1; child != 0;) {
        // The parent must exec, since proctrack/linuxproc never kills a process named slurmstepd.
        if (children.size() == attempts)
            execute(stage_command(role, children, sockets, arguments), sockets, entries);
        channel = open_channel();
        // Unlike fork, this may be called from a fork handler.
        child = channel.ours ? _Fork() : -1;
        if (child < 0) give_up();
        children.push_back(child);
        sockets.push_back(fcntl(channel.supervisors.get(), F_DUPFD_CLOEXEC, 0));
    }
    for (const int socket : sockets) close(socket);
    channel.supervisors = Descriptor();
    // SIGKILL cannot be passed on, and proctrack/linuxproc would lose sight of an orphan.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The supervisor passes on the signals that come meanwhile, once the work can catch them.
    sigset_t held;
    sigset_t before;
    sigfillset(&held);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigdelset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before);
    if (!await_permission(channel.ours, environment)) _exit(EXIT_FAILURE);
    const timespec at_once{};
    while (sigtimedwait(&held, nullptr, &at_once) > 0) {
    }
    sigprocmask(SIG_SETMASK, &before, nullptr);
}

void supervise_command_of_salloc(const Arguments& plugstack_arguments) {
    // Each component of a heterogeneous job comes here.
    if (salloc_state().process != 0) return;
    salloc_state() = {plugstack_arguments, ProcessEnvironment().get("SLURM_JOB_ID"), getpid()};
    pthread_atfork(nullptr, nullptr, after_fork_of_salloc);
}

bool supervise_this_srun(std::uint32_t job, const Arguments& plugstack_arguments) {
    Channel channel = open_channel();
    Arguments arguments = plugstack_arguments;
    arguments.insert(arguments.begin(), {std::to_string(job), ""});
    const Arguments command =
        stage_command("srun", {getpid()}, {channel.supervisors.get()}, arguments);
    const pid_t child = channel.ours ? fork() : -1;
    if (child == 0) execute(command, {channel.supervisors.get()}, environ);
    if (child < 0) {
        slurm_error("benchmark: cannot start slurmgate-stage: %s", error_text(errno).c_str());
        return false;
    }
    channel.supervisors = Descriptor();
    ProcessEnvironment environment;
    if (!await_permission(channel.ours, environment)) {
        TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
        return false;
    }
    static SrunState state;
    state = {getpid(), child, fcntl(channel.ours.get(), F_DUPFD_CLOEXEC, 0)};
    on_exit(at_exit_of_srun, &state);
    return true;
}

}  // namespace slurmgate::benchmark
