// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/runtime/signals.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <initializer_list>

#include "common/base/process.hpp"

namespace slurmgate::benchmark {

void block_signals() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    // If SIGCHLD were inherited as ignored, the children's exit codes would be lost.
    std::signal(SIGCHLD, SIG_DFL);
}

int stop_signal() {
    sigset_t waiting;
    sigpending(&waiting);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
        if (sigismember(&waiting, signal) == 1) return signal;
    }
    return 0;
}

bool take_signal(int signal, std::chrono::milliseconds timeout) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const auto whole = std::chrono::floor<std::chrono::seconds>(timeout);
    const timespec limit{whole.count(), std::chrono::nanoseconds(timeout - whole).count()};
    return sigtimedwait(&one, nullptr, &limit) > 0;
}

void discard_signals() {
    sigset_t all;
    sigfillset(&all);
    const timespec at_once{};
    while (sigtimedwait(&all, nullptr, &at_once) > 0) {
    }
}

void exit_with_status(int wait_status) {
    std::fflush(nullptr);
    if (!WIFSIGNALED(wait_status)) _exit(WEXITSTATUS(wait_status));
    const int signal = WTERMSIG(wait_status);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(signal, SIG_DFL);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    sigprocmask(SIG_UNBLOCK, &one, nullptr);
    std::raise(signal);
    _exit(exit_code_for_signal(signal));
}

}  // namespace slurmgate::benchmark
