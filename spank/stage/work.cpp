// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/stage/work.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "spank/runtime/processes.hpp"
#include "spank/runtime/signals.hpp"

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

Work::Work(Kind kind, std::list<Waiting> attempts) : kind_(kind), waiting_(std::move(attempts)) {
    if (kind == Kind::task) signal_probe_ = start_signal_probe();
}

void Work::start(const Variables& variables) {
    process_ = waiting_.front().process;
    socket_ = std::move(waiting_.front().socket);
    waiting_.pop_front();
    status_.reset();
    if (kind_ == Kind::command) {
        setpgid(process_, process_);
        gave_terminal_ = await_terminal() && tcsetpgrp(STDIN_FILENO, process_) == 0;
    }
    if (signal_probe_) {
        for (const int signal : {SIGUSR1, SIGUSR2, SIGURG, SIGXCPU, SIGALRM, SIGQUIT}) {
            if (!take_signal(signal)) continue;
            probe_got_signal(signal_probe_, signal);
            held_signals_.insert(signal);
        }
    }
    if (kind_ != Kind::srun) {
        sigset_t all;
        sigfillset(&all);
        signals_ = Descriptor(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
    }
    std::string message;
    for (const auto& [name, value] : variables)
        message += name + (value ? "=" + *value : "") + '\0';
    // If the work has died meanwhile, `await` tells how.
    std::ignore = write_all(socket_.get(), message + '\0');
    start_ = Clock::now();
}

std::optional<int> Work::await(std::optional<std::chrono::milliseconds> timeout,
                               const std::vector<int>& descriptors) {
    constexpr std::chrono::milliseconds look_period{100};
    const auto reap = [&] {
        int status = W_EXITCODE(0, SIGKILL);
        if (kind_ == Kind::srun || status_ || waitpid(process_, &status, WNOHANG) == 0) return;
        status_ = status;
        if (gave_terminal_) tcsetpgrp(STDIN_FILENO, getpgrp());
    };
    reap();
    if (status_) return status_;
    if (!held_signals_.empty()) timeout = std::min(timeout.value_or(look_period), look_period);
    std::vector<pollfd> events{{kind_ == Kind::srun ? socket_.get() : signals_.get(), POLLIN, 0}};
    for (const int descriptor : descriptors) events.push_back({descriptor, POLLIN, 0});
    poll(events.data(), events.size(),
         timeout ? std::max(static_cast<int>(timeout->count()), 0) : -1);
    if (kind_ != Kind::srun) {
        take_signals();
        release_held_signals();
        reap();
    } else if (events.front().revents != 0) {
        unsigned char code = 0;
        status_ = read(socket_.get(), &code, 1) == 1 ? W_EXITCODE(code, 0) : W_EXITCODE(0, SIGKILL);
    }
    return status_;
}

void Work::take_signals() {
    for (signalfd_siginfo origin{}; read(signals_.get(), &origin, sizeof origin) > 0;) {
        const auto signal = static_cast<int>(origin.ssi_signo);
        if (signal == SIGCHLD || static_cast<pid_t>(origin.ssi_pid) == getpid()) continue;
        pass_on(signal);
        was_terminated_ |= signal == SIGTERM;
    }
}

// A shell that has a trap for EXIT catches every signal, so its other traps get a moment too.
void Work::release_held_signals() {
    if (held_signals_.empty() || Clock::now() - start_ < std::chrono::seconds(1)) return;
    const std::string status = process_file(process_, "status");
    if (field_of(status, "Name").starts_with("slurmstepd")) return;
    const auto caught = std::strtoull(field_of(status, "SigCgt").c_str(), nullptr, 16);
    std::erase_if(held_signals_, [&](int signal) {
        return ((caught >> static_cast<unsigned>(signal - 1)) & 1U) != 0 &&
               kill(process_, signal) == 0;
    });
}

void Work::kill_all() const {
    if (status_) return;
    // It is stopped first, so that it does not go on to its next command.
    kill(process_, SIGSTOP);
    for (const pid_t process : ProcessTree().with_descendants(process_)) kill(process, SIGKILL);
}

void Work::prevent_rest() {
    if (kind_ == Kind::srun) return;
    for (const auto& attempt : std::exchange(waiting_, {})) {
        kill(attempt.process, SIGKILL);
        waitpid(attempt.process, nullptr, 0);
    }
}

void Work::pass_on(int signal) const {
    if (kind_ == Kind::command) {
        killpg(process_, signal);
    } else if (!probe_got_signal(signal_probe_, signal)) {
        kill(process_, signal);
    }
}

}  // namespace slurmgate::benchmark
