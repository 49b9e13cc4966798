// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/log/decision_log.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "common/record/log_entry.hpp"
#include "job_submit/directory/name_cache.hpp"

namespace slurmgate {
namespace {

constexpr std::chrono::milliseconds write_period{100};
constexpr std::chrono::seconds flush_timeout{1};
/// The limit on one text, or on a list's texts together. Any path fits.
constexpr std::size_t max_value_bytes = 4096;
/// The writer thread holds none of Slurm's locks, so it can always wait the longest time.
constexpr NameCacheLimits lookup_limits{.min_wait = NameCacheLimits().max_wait};

struct QueuedLine {
    std::string path;
    Instant time;
    uid_t owner = 0;
    uid_t caller = 0;
    std::string decision;
};

Json line_start(Instant time) {
    return Json::object({{"format", log_format}, {"time", time.time_since_epoch().count()}});
}

// `cut` gets the path of each value that loses something.
Json shortened(const Json& value, const std::string& path, Names& cut) {
    if (value.compact().size() <= max_value_bytes) return value;
    if (const auto text = value.text()) {
        if (text->size() > max_value_bytes) add_once(cut, path);
        return text->substr(0, max_value_bytes);
    }
    if (const auto members = value.members(); !members.empty()) {
        Json object = Json::object();
        for (const auto& [key, member] : members) {
            // The accounts are never cut, since admins decide how many a user has, not the user.
            const bool is_kept = path.empty() && key == "accounts";
            object.set(key, is_kept
                                ? member
                                : shortened(member, path.empty() ? key : path + "." + key, cut));
        }
        return object;
    }
    Json list = Json::array();
    std::size_t bytes = 0;
    for (const auto& item : value.items()) {
        if (bytes > max_value_bytes) {
            add_once(cut, path);
            break;
        }
        list.push(shortened(item, path, cut));
        bytes += item.compact().size();
    }
    return list;
}

std::string text_within_limits(const Json& decision) {
    std::string text = decision.compact();
    if (text.size() <= max_value_bytes) return text;
    Names cut;
    Json shorter = shortened(decision, "", cut);
    return cut.empty() ? text : shorter.set("shortened", cut).compact();
}

std::optional<Names> look_up(NameCache& cache, uid_t uid) {
    try {
        return *cache.get(uid);
    } catch (const FactUnavailable&) {
        return std::nullopt;
    }
}

}  // namespace

class DecisionLog::Queue {
  public:
    explicit Queue(DecisionLogSetup setup) : setup_(std::move(setup)) {}

    void add(QueuedLine line) {
        std::unique_lock lock(mutex_);
        std::size_t& held = bytes_by_caller_[line.caller];
        if (bytes_ + held + line.decision.size() <= setup_.max_queued_bytes) {
            bytes_ += line.decision.size();
            held += line.decision.size();
            lines_.push_back(std::move(line));
            return;
        }
        lock.unlock();
        note_loss(line.path, 1, "the disk does not keep up");
    }

    void write_out() {
        std::vector<QueuedLine> batch;
        std::unique_lock lock(mutex_);
        batch.swap(lines_);
        lock.unlock();
        guarded("the decision log", [&] { write(batch); });
        lock.lock();
        for (const auto& line : batch) {
            bytes_ -= line.decision.size();
            bytes_by_caller_[line.caller] -= line.decision.size();
        }
        emptied_.notify_all();
    }

    void wait_until_empty() {
        std::unique_lock lock(mutex_);
        emptied_.wait_for(lock, flush_timeout, [&] { return bytes_ == 0; });
    }

  private:
    std::string name_of(uid_t uid) {
        const auto name = look_up(names_, uid);
        return name ? name->front() : std::to_string(uid);
    }

    std::string text_of(const QueuedLine& line) {
        Json who = line_start(line.time).set("uid", line.owner).set("user", name_of(line.owner));
        if (line.caller != line.owner) who.set("caller", name_of(line.caller));
        if (const auto groups = look_up(groups_, line.owner)) who.set("groups", *groups);
        // Joins the two JSON objects as text.
        std::string text = who.compact();
        text.back() = ',';
        return text.append(line.decision, 1).append("\n");
    }

    void write(const std::vector<QueuedLine>& batch) {
        for (auto line = batch.begin(); line != batch.end();) {
            const std::string& path = line->path;
            std::string text;
            std::size_t count = 0;
            for (; line != batch.end() && line->path == path; ++line, ++count)
                text += text_of(*line);
            const Appended appended = setup_.append(path, text);
            if (appended.lines < count) {
                note_loss(path, count - appended.lines, appended.error);
            } else {
                log_lost_lines(path);
            }
        }
    }

    void note_loss(const std::string& path, std::size_t count, const std::string& reason) {
        std::unique_lock lock(mutex_);
        lost_ += count;
        if (std::exchange(has_reported_loss_, true)) return;
        lock.unlock();
        setup_.report(LogLevel::error,
                      fmt::format("cannot write the decision log {}: {}; jobs are still judged, "
                                  "and the lost lines are counted",
                                  path, reason));
    }

    // Records the number of lost lines in the log itself, so that a replay can report the gap.
    void log_lost_lines(const std::string& path) {
        std::unique_lock lock(mutex_);
        const std::size_t lost = lost_;
        lock.unlock();
        if (lost == 0) return;
        const Json gap = line_start(current_instant()).set("event", "lost").set("count", lost);
        if (setup_.append(path, gap.compact() + "\n").lines == 0) return;
        lock.lock();
        lost_ -= lost;
        has_reported_loss_ = false;
        lock.unlock();
        setup_.report(LogLevel::info,
                      fmt::format("the decision log {} is written again; it lost {}", path,
                                  counted(lost, "line")));
    }

    const DecisionLogSetup setup_;
    NameCache names_{"name", look_up_name, lookup_limits};
    NameCache groups_{"groups", look_up_groups, lookup_limits};

    std::mutex mutex_;
    std::condition_variable emptied_;
    std::vector<QueuedLine> lines_;
    /// The size of `lines_` and of the lines that are being written.
    std::size_t bytes_ = 0;
    std::unordered_map<uid_t, std::size_t> bytes_by_caller_;
    std::size_t lost_ = 0;
    bool has_reported_loss_ = false;
};

DecisionLog::DecisionLog(DecisionLogSetup setup)
    : queue_(std::make_shared<Queue>(std::move(setup))),
      writer_("slurmgate-log", write_period, [queue = queue_] { queue->write_out(); }) {}

DecisionLog::~DecisionLog() { queue_->wait_until_empty(); }

void DecisionLog::add(const std::string& path, uid_t owner, uid_t caller, const Json& decision) {
    queue_->add({path, current_instant(), owner, caller, text_within_limits(decision)});
}

}  // namespace slurmgate
