// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/state_watcher.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.hpp"
#include "common/base/state_files.hpp"
#include "job_submit/daemon/log.hpp"
#include "job_submit/reload/trusted_file.hpp"

namespace slurmgate {
namespace {

bool is_missing(const std::string& path) {
    return access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

/// Null if the file is missing or of no use.
Json read_state_json(const std::string& path, uid_t slurm_user) {
    if (is_missing(path)) return {};
    auto json = read_trusted(path, slurm_user, Totals::max_bytes).and_then(Json::parse);
    if (!json) log_line(LogLevel::error, fmt::format("{} is of no use: {}", path, json.error()));
    return json.value_or(Json());
}

}  // namespace

StateWatcher::StateWatcher(std::string directory, uid_t slurm_user,
                           const controller::Caches& caches)
    : directory_(std::move(directory)),
      slurm_user_(slurm_user),
      funds_(caches.funds),
      exception_qos_(caches.exception_qos) {
    poll();
}

StateWatcher::~StateWatcher() {
    guarded("saving the admitted jobs", [&] { save_admissions(); });
}

void StateWatcher::poll() {
    // A backup controller follows what the active one saves.
    if (has_changed(state_files::admitted)) read_admissions();
    if (has_changed(state_files::totals)) read_totals();
    if (has_changed(state_files::grants)) read_exception_qos();
    if (const Instant now = current_instant(); std::exchange(saved_, now) != now) save_admissions();
}

bool StateWatcher::has_changed(const char* name) {
    const std::string fingerprint = fingerprint_of(path_of(name), slurm_user_);
    return std::exchange(fingerprints_[name], fingerprint) != fingerprint;
}

void StateWatcher::read_totals() {
    const std::string path = path_of(state_files::totals);
    const bool are_missing = is_missing(path);
    auto read = read_trusted(path, slurm_user_, Totals::max_bytes).and_then(Totals::parse);
    const std::string problem = read ? ""
                                : are_missing
                                    ? path + " is missing"
                                    : fmt::format("{} is of no use: {}", path, read.error());
    // The old ones are freed after the lock is released.
    auto totals = read ? std::make_shared<const Totals>(std::move(*read)) : nullptr;
    KnownStandings standings;
    const std::lock_guard lock(funds_->mutex);
    funds_->totals_problem = problem;
    funds_->are_totals_missing = are_missing;
    if (!totals) {
        // A site without budgets never has any.
        if (!are_missing || funds_->totals)
            log_line(LogLevel::error, problem + "; run 'slurmgate settle'");
        return;
    }
    if (!funds_->totals) funds_->queue.forget_count();
    funds_->admissions.forget_before(totals->listed - QueuedCharges::ticket_lifetime);
    std::swap(funds_->totals, totals);
    std::swap(funds_->standings, standings);
}

void StateWatcher::read_exception_qos() {
    exception_qos_->set(std::make_shared<const ExceptionQos>(
        ExceptionQos::from_json(read_state_json(path_of(state_files::grants), slurm_user_))));
}

void StateWatcher::read_admissions() {
    auto saved = Admitted::from_json(read_state_json(path_of(state_files::admitted), slurm_user_));
    const std::lock_guard lock(funds_->mutex);
    funds_->admissions.restore(std::move(saved));
}

void StateWatcher::save_admissions() {
    std::unique_lock lock(funds_->mutex);
    const auto unsaved = funds_->totals ? funds_->admissions.take_unsaved() : std::nullopt;
    lock.unlock();
    if (!unsaved) return;
    if (const auto saved = replace_file(path_of(state_files::admitted),
                                        unsaved->to_json().compact() + "\n", S_IRUSR | S_IWUSR);
        !saved)
        log_line(LogLevel::error, saved.error());
    // What it has written itself is not to be restored.
    has_changed(state_files::admitted);
}

}  // namespace slurmgate
