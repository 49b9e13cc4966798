// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/name_cache.hpp"

#include <condition_variable>
#include <mutex>
#include <unordered_map>

#include "common/base/directory.hpp"
#include "common/facts/facts.hpp"
#include "job_submit/background.hpp"
#include "job_submit/log.hpp"

namespace slurmgate {
namespace {

using Clock = std::chrono::steady_clock;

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
    };

    std::string subject;
    Lookup lookup;
    NameCacheLimits limits;

    std::mutex mutex;
    std::condition_variable finished;
    std::unordered_map<uid_t, Entry> entries;
    /// When each running look-up becomes overdue.
    std::unordered_map<uid_t, Clock::time_point> deadlines;

    void start(uid_t uid) {
        if (deadlines.contains(uid) || deadlines.size() >= limits.max_threads) return;
        deadlines.emplace(uid, Clock::now() + limits.patience);
        const bool started = guarded("starting a look-up", [&] {
            start_thread("slurmgate-nss", [self = shared_from_this(), uid] {
                self->run(uid);
            }).detach();
        });
        if (!started) deadlines.erase(uid);
    }

    void run(uid_t uid) {
        std::shared_ptr<const Names> answer;
        std::string error;
        guarded("look-up", [&] {
            if (auto found = lookup(uid)) {
                answer = std::make_shared<const Names>(std::move(*found));
            } else {
                error = found.error();
            }
        });
        const std::lock_guard lock(mutex);
        auto& entry = entries.at(uid);
        entry.next_lookup = Clock::now() + (answer ? limits.fresh_for : limits.retry_after);
        entry.error = std::move(error);
        if (answer) {
            entry.answer = std::move(answer);
            entry.answered = Clock::now();
        }
        deadlines.erase(uid);
        finished.notify_all();
    }

    void await(uid_t uid, std::unique_lock<std::mutex>& lock) {
        if (!deadlines.contains(uid)) return;
        const auto overdue = std::count_if(
            deadlines.begin(), deadlines.end(),
            [now = Clock::now()](const auto& running) { return running.second <= now; });
        if (static_cast<std::size_t>(overdue) >= limits.max_overdue) return;
        const auto deadline = deadlines.at(uid);
        finished.wait_until(lock, deadline, [&] { return !deadlines.contains(uid); });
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
    if (!entry.answer || now - entry.answered > state_->limits.trusted_for) {
        state_->await(uid, lock);
    }
    if (entry.answer) return entry.answer;
    if (!entry.error.empty() && !state_->deadlines.contains(uid)) {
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
