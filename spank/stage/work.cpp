// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/work.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <thread>
#include <tuple>

#include "spank/stage/signals.hpp"

namespace slurmgate::benchmark {
namespace {

using Clock = std::chrono::steady_clock;

// Slurm signals the task alone, its process group or all its descendants, depending on scancel's
// flags and on ProctrackType. A second child, the probe, reports whether it got the signal too. If
// so, the work has it already and it is not forwarded, so the work gets each signal exactly once.
Descriptor start_signal_probe() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return Descriptor();
    if (fork() != 0) {
        close(ends[1]);
        return Descriptor(ends[0]);
    }
    dup2(ends[1], STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    constexpr std::chrono::milliseconds timeout{100};
    for (char signal = 0; read(STDIN_FILENO, &signal, 1) == 1;) {
        const bool got_it = take_signal(signal, timeout);
        send(STDIN_FILENO, &got_it, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

bool probe_got_signal(const Descriptor& probe, int signal) {
    const auto number = static_cast<char>(signal);
    char got_it = 0;
    return send(probe.get(), &number, 1, MSG_NOSIGNAL) == 1 && read(probe.get(), &got_it, 1) == 1 &&
           got_it != 0;
}

// salloc hands the terminal over after its fork, and on a busy machine this process can be ahead of
// it. A salloc that was started in the background never does, even once it is in the foreground.
bool await_terminal() {
    const auto deadline = Clock::now() + std::chrono::seconds(2);
    while (tcgetpgrp(STDIN_FILENO) == getppid() && Clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

}  // namespace

Work::Work(Kind kind, pid_t process, int socket) : kind_(kind), process_(process), socket_(socket) {
    if (kind == Kind::task) signal_probe_ = start_signal_probe();
}

void Work::start(const std::map<std::string, std::string>& variables) {
    if (kind_ == Kind::command) {
        setpgid(process_, process_);
        gave_terminal_ = await_terminal() && tcsetpgrp(STDIN_FILENO, process_) == 0;
    }
    if (signal_probe_) {
        // Discard signals that came during staging, since the script has not set its traps yet.
        for (const int signal : {SIGUSR1, SIGUSR2}) {
            if (take_signal(signal)) probe_got_signal(signal_probe_, signal);
        }
    }
    std::string message;
    for (const auto& [name, value] : variables)
        message += fmt::format("{}={}{}", name, value, '\0');
    // If the work has died meanwhile, `wait` tells how.
    std::ignore = write_all(socket_.get(), message + '\0');
}

int Work::wait(const OnTerminate& on_terminate) {
    if (kind_ == Kind::srun) {
        unsigned char code = 0;
        return read(socket_.get(), &code, 1) == 1 ? W_EXITCODE(code, 0) : W_EXITCODE(0, SIGKILL);
    }
    sigset_t all;
    sigfillset(&all);
    constexpr timespec tick{0, 200'000'000};
    bool terminated = false;
    auto deadline = Clock::time_point::max();
    int status = W_EXITCODE(0, SIGKILL);
    while (waitpid(process_, &status, WNOHANG) == 0) {
        if (Clock::now() >= deadline) kill(process_, SIGKILL);
        siginfo_t origin{};
        const int signal =
            terminated ? sigtimedwait(&all, &origin, &tick) : sigwaitinfo(&all, &origin);
        if (signal <= 0 || signal == SIGCHLD || origin.si_pid == getpid()) continue;
        pass_on(signal);
        if (signal != SIGTERM || terminated || !on_terminate) continue;
        const auto received = Clock::now();
        if (const auto grace = on_terminate()) {
            terminated = true;
            deadline = received + *grace;
        }
    }
    if (gave_terminal_) tcsetpgrp(STDIN_FILENO, getpgrp());
    signal_probe_ = Descriptor();
    return status;
}

void Work::prevent() {
    if (kind_ == Kind::srun) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

void Work::pass_on(int signal) const {
    if (kind_ == Kind::command) {
        killpg(process_, signal);
    } else if (!probe_got_signal(signal_probe_, signal)) {
        kill(process_, signal);
    }
}

}  // namespace slurmgate::benchmark
