// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/daemon/background.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "job_submit/daemon/log.hpp"

namespace slurmgate {
namespace {

constexpr std::chrono::seconds stop_timeout{2};

/// A new thread inherits the mask, so no signal can reach it even before it runs.
class BlockedSignals {
  public:
    BlockedSignals() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    BlockedSignals(const BlockedSignals&) = delete;
    BlockedSignals& operator=(const BlockedSignals&) = delete;
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  private:
    sigset_t before_{};
};

// slurmctld exits without calling fini(), and exit() destroys the statics that a tick may be using,
// those of libraries too. So the ticks are stopped first.
std::atomic<pid_t> ticking_process;
std::atomic<int> ticks_under_way;
std::atomic<bool> is_exiting;

void stop_ticks() {
    // A forked child has none of the threads.
    if (getpid() != ticking_process || is_exiting.exchange(true)) return;
    const auto deadline = std::chrono::steady_clock::now() + stop_timeout;
    while (ticks_under_way > 0 && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void stop_ticks_at_exit() {
    struct ExitGuard {
        ~ExitGuard() { stop_ticks(); }
    };
    if (ticking_process.exchange(getpid()) == 0) std::atexit(stop_ticks);
    // Statics created after the atexit call are destroyed before its handler runs. The main
    // thread's thread_local objects are destroyed before any static, so this guard covers those
    // too.
    if (gettid() == getpid()) {
        thread_local const ExitGuard exit_guard;
    }
}

void tick_unless_exiting(const char* name, const std::function<void()>& tick) {
    ++ticks_under_way;
    if (!is_exiting) guarded(name, tick);
    --ticks_under_way;
}

}  // namespace

std::thread start_thread(const char* name, std::function<void()> work) {
    const BlockedSignals blocked;
    return std::thread([name, work = std::move(work)] {
        pthread_setname_np(pthread_self(), name);
        guarded(name, work);
    });
}

struct PeriodicThread::StopState {
    std::mutex mutex;
    std::condition_variable changed;
    bool stop = false;
    bool stopped = false;
};

PeriodicThread::PeriodicThread(const char* name, std::chrono::milliseconds period,
                               std::function<void()> tick)
    : state_(std::make_shared<StopState>()) {
    stop_ticks_at_exit();
    thread_ = start_thread(name, [name, period, state = state_, tick = std::move(tick)] {
        std::unique_lock lock(state->mutex);
        while (!state->changed.wait_for(lock, period, [&] { return state->stop; })) {
            lock.unlock();
            tick_unless_exiting(name, tick);
            lock.lock();
        }
        state->stopped = true;
        state->changed.notify_all();
    });
}

PeriodicThread::~PeriodicThread() {
    std::unique_lock lock(state_->mutex);
    state_->stop = true;
    state_->changed.notify_all();
    if (state_->changed.wait_for(lock, stop_timeout, [&] { return state_->stopped; })) {
        lock.unlock();
        thread_.join();
    } else {
        thread_.detach();
    }
}

}  // namespace slurmgate
