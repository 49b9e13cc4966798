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

constexpr std::chrono::seconds patience_at_stop{2};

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
// those of libraries too. So the ticks are halted first.
std::atomic<pid_t> ticking_process;
std::atomic<int> ticks_under_way;
std::atomic<bool> is_exiting;

void halt_ticks() {
    // A forked child has none of the threads.
    if (getpid() != ticking_process || is_exiting.exchange(true)) return;
    const auto deadline = std::chrono::steady_clock::now() + patience_at_stop;
    while (ticks_under_way > 0 && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void halt_ticks_at_exit() {
    struct Halt {
        ~Halt() { halt_ticks(); }
    };
    if (ticking_process.exchange(getpid()) == 0) std::atexit(halt_ticks);
    // Statics that are made later go before an atexit handler runs, but after this.
    if (gettid() == getpid()) {
        thread_local const Halt halt;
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

struct PeriodicThread::Signals {
    std::mutex mutex;
    std::condition_variable changed;
    bool stop = false;
    bool stopped = false;
};

PeriodicThread::PeriodicThread(const char* name, std::chrono::milliseconds period,
                               std::function<void()> tick)
    : signals_(std::make_shared<Signals>()) {
    halt_ticks_at_exit();
    thread_ = start_thread(name, [name, period, signals = signals_, tick = std::move(tick)] {
        std::unique_lock lock(signals->mutex);
        while (!signals->changed.wait_for(lock, period, [&] { return signals->stop; })) {
            lock.unlock();
            tick_unless_exiting(name, tick);
            lock.lock();
        }
        signals->stopped = true;
        signals->changed.notify_all();
    });
}

PeriodicThread::~PeriodicThread() {
    std::unique_lock lock(signals_->mutex);
    signals_->stop = true;
    signals_->changed.notify_all();
    if (signals_->changed.wait_for(lock, patience_at_stop, [&] { return signals_->stopped; })) {
        lock.unlock();
        thread_.join();
    } else {
        thread_.detach();
    }
}

}  // namespace slurmgate
