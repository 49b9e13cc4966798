// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/directory/name_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "common/base/directory.hpp"
#include "common/base/files.hpp"
#include "common/job/facts.hpp"
#include "job_submit/daemon/background.hpp"
#include "job_submit/daemon/log.hpp"

namespace slurmgate {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int time_per_wasted_wait = 20;
constexpr std::size_t remembered_lookups = 256;

// Tells a look-up that hangs from one that only waits for a CPU on a busy controller.
bool is_asleep(pid_t thread) {
    constexpr std::size_t longest = 4096;
    const auto status = read_file(fmt::format("/proc/self/task/{}/stat", thread), longest);
    return !status || status->find(") S ") != std::string::npos;
}

Result<UnixUser> existing_user(uid_t uid) {
    return find_user(uid).and_then([uid](const auto& user) -> Result<UnixUser> {
        if (!user) return failure("uid {} is unknown on the controller's host", uid);
        return *user;
    });
}

}  // namespace

struct NameCache::State : std::enable_shared_from_this<State> {
    struct Entry {
        std::shared_ptr<const Names> answer;
        Clock::time_point answered;
        std::string error;
        Clock::time_point next_lookup = Clock::time_point::min();
        /// The last look-up for this uid took longer than `max_wait`.
        bool was_late = false;
    };

    struct Running {
        Clock::time_point asked;
        /// 0 until the thread runs.
        pid_t thread = 0;
        Clock::time_point begun;
        bool is_given_up = false;
    };

    std::string subject;
    Lookup lookup;
    NameCacheLimits limits;

    std::mutex mutex;
    std::condition_variable finished;
    std::unordered_map<uid_t, Entry> entries;
    std::unordered_map<uid_t, Running> running;
    /// The durations of recent look-ups, except those over `max_wait`.
    std::array<Clock::duration, remembered_lookups> durations{};
    std::size_t timed = 0;
    bool has_timed_out = false;
    /// No answer has come in time since the last wait that timed out.
    bool is_slow = false;
    /// Each wait that times out moves this on by `time_per_wasted_wait` times its length. While it
    /// is too far ahead, no caller waits.
    Clock::time_point backoff_until;

    void start(uid_t uid) {
        if (running.contains(uid) || running.size() >= limits.max_threads) return;
        running[uid].asked = Clock::now();
        const bool started = guarded("starting a look-up", [&] {
            start_thread("slurmgate-nss", [self = shared_from_this(), uid] {
                self->run(uid);
            }).detach();
        });
        if (!started) running.erase(uid);
    }

    void run(uid_t uid) {
        std::unique_lock lock(mutex);
        const auto begun = Clock::now();
        running.at(uid).thread = gettid();
        running.at(uid).begun = begun;
        lock.unlock();
        std::shared_ptr<const Names> answer;
        std::string error;
        guarded("look-up", [&] {
            if (auto found = lookup(uid)) {
                answer = std::make_shared<const Names>(std::move(*found));
            } else {
                error = found.error();
            }
        });
        const auto taken = Clock::now() - begun;
        lock.lock();
        auto& entry = entries.at(uid);
        entry.was_late = taken > limits.max_wait;
        if (!entry.was_late) {
            durations.at(timed++ % durations.size()) = taken;
            is_slow = false;
        }
        entry.next_lookup = Clock::now() + (answer ? limits.fresh_for : limits.retry_after);
        entry.error = std::move(error);
        if (answer) {
            entry.answer = std::move(answer);
            entry.answered = Clock::now();
        }
        running.erase(uid);
        finished.notify_all();
    }

    Clock::duration wait_limit() const {
        if (timed == 0 && !has_timed_out) return limits.max_wait;
        return std::min<Clock::duration>(
            std::max<Clock::duration>(2 * std::ranges::max(durations), limits.min_wait),
            limits.max_wait);
    }

    // Slurm's locks are held meanwhile, so every other user waits too.
    void await(uid_t uid, std::unique_lock<std::mutex>& lock) {
        const auto start = Clock::now();
        const auto is_over = [&] { return !running.contains(uid) || running.at(uid).is_given_up; };
        const auto backoff = std::max(backoff_until, start) - start;
        if (is_over() || backoff >= limits.max_wasted_burst * time_per_wasted_wait) return;
        const auto allowed = wait_limit();
        const auto last_moment = running.at(uid).asked + limits.max_wait;
        auto next_look = running.at(uid).asked + allowed;
        while (!finished.wait_until(lock, std::min(next_look, last_moment), is_over)) {
            const Running seen = running.at(uid);
            const auto now = Clock::now();
            next_look = now + limits.min_wait / 4;
            if (now < last_moment) {
                if (seen.thread == 0 || now < seen.begun + allowed) continue;
                lock.unlock();
                const bool hangs = is_asleep(seen.thread);
                lock.lock();
                if (!hangs || is_over()) continue;
            }
            running.at(uid).is_given_up = has_timed_out = is_slow = true;
            backoff_until = std::max(backoff_until, now) + (now - start) * time_per_wasted_wait;
        }
    }
};

NameCache::NameCache(std::string subject, Lookup lookup, NameCacheLimits limits)
    : state_(std::make_shared<State>()) {
    state_->subject = std::move(subject);
    state_->lookup = std::move(lookup);
    state_->limits = limits;
}

std::shared_ptr<const Names> NameCache::get(uid_t uid) {
    const auto now = Clock::now();
    std::unique_lock lock(state_->mutex);
    const auto& entry = state_->entries[uid];
    if (now >= entry.next_lookup) state_->start(uid);
    const bool wants_newer = now - entry.answered > state_->limits.trusted_for && !state_->is_slow;
    if (!entry.was_late && (!entry.answer || wants_newer)) state_->await(uid, lock);
    if (entry.answer) return entry.answer;
    if (!entry.error.empty() && !state_->running.contains(uid)) {
        throw FactUnavailable(entry.error);
    }
    throw FactPending(
        fmt::format("the user directory has not yet given the {} of uid {}", state_->subject, uid));
}

Result<Names> look_up_name(uid_t uid) {
    return existing_user(uid).map([](const UnixUser& user) { return Names{user.name}; });
}

Result<Names> look_up_groups(uid_t uid) { return existing_user(uid).and_then(groups_of); }

}  // namespace slurmgate
