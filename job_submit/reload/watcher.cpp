// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/reload/watcher.hpp"

#include <unistd.h>

#include <filesystem>
#include <thread>

#include "common/base/files.hpp"
#include "common/load/load.hpp"
#include "common/load/policy_archive.hpp"
#include "job_submit/reload/trusted_file.hpp"

namespace slurmgate {
namespace {

constexpr std::size_t max_logged_diagnostics = 20;

}  // namespace

/// Reads trusted files only, and notes every file that was asked for.
class Watcher::Recorder : public Sources {
  public:
    explicit Recorder(const WatcherSetup& setup)
        : archive(setup.policy_path), slurm_user_(setup.slurm_user) {}

    Result<std::string> read(const std::string& path) override {
        fingerprints.try_emplace(path, fingerprint_of(path, slurm_user_));
        auto content = read_trusted(path, slurm_user_, max_file_size);
        if (content) archive.add(path, *content);
        return content;
    }

    // Adding or removing a file changes its directory's fingerprint.
    Result<Names> list(const std::string& directory) override {
        fingerprints.try_emplace(directory + ".", fingerprint_of(directory + ".", slurm_user_));
        return check_trusted(directory + ".", slurm_user_).and_then([&] {
            return Sources::list(directory);
        });
    }

    Fingerprints fingerprints;
    PolicyArchive archive;

  private:
    uid_t slurm_user_;
};

void Watcher::start() {
    status_ = {.started = current_instant(),
               .version = SLURMGATE_VERSION,
               .policy_path = setup_.policy_path,
               .error = "the policy is still being written"};
    attempt(Clock::now());
    const auto deadline = Clock::now() + 2 * setup_.quiet_period + poll_period;
    while (!is_handled_ && Clock::now() < deadline) {
        std::this_thread::sleep_for(setup_.quiet_period / 20);
        poll(Clock::now());
    }
    if (policy()) return;
    restore();
    publish_status();
    if (!policy()) setup_.log(LogLevel::error, "no policy is in force, so only root may submit");
}

void Watcher::poll(Clock::time_point now) {
    if (auto fingerprints = current_fingerprints(seen_); fingerprints != seen_) {
        seen_ = std::move(fingerprints);
        seen_since_ = now;
        is_handled_ = false;
    } else if (!is_handled_ && now - seen_since_ >= setup_.quiet_period) {
        attempt(now);
    }
}

Watcher::Loaded Watcher::policy() const {
    const std::lock_guard lock(mutex_);
    return current_;
}

Watcher::Fingerprints Watcher::current_fingerprints(const Fingerprints& fingerprints) const {
    Fingerprints fresh;
    for (const auto& [path, fingerprint] : fingerprints)
        fresh.emplace(path, fingerprint_of(path, setup_.slurm_user));
    return fresh;
}

void Watcher::attempt(Clock::time_point now) {
    Recorder recorder(setup_);
    Diagnostics diagnostics;
    const auto loaded = load(setup_.policy_path, recorder, diagnostics);

    // For a file that we have not been watching, only its ctime shows whether it is being written.
    const auto was_quiet = [&](const auto& file) {
        const auto watched = seen_.find(file.first);
        return watched != seen_.end() ? watched->second == file.second
                                      : !changed_within(file.first, setup_.quiet_period);
    };
    auto after = current_fingerprints(recorder.fingerprints);
    is_handled_ =
        after == recorder.fingerprints && std::all_of(after.begin(), after.end(), was_quiet);
    seen_ = std::move(after);
    seen_since_ = now;
    if (!is_handled_) return;

    auto listed = diagnostics.sorted();
    std::stable_partition(listed.begin(), listed.end(),
                          [](const auto& entry) { return entry.severity == Severity::error; });
    listed.resize(std::min(listed.size(), max_logged_diagnostics));
    for (const auto& entry : listed) {
        setup_.log(entry.severity == Severity::error ? LogLevel::error : LogLevel::info,
                   entry.summary());
    }
    if (loaded) {
        adopt(loaded, recorder.archive);
        return;
    }
    if (!diagnostics.has_errors()) setup_.log(LogLevel::error, loaded.error());
    reject(loaded.error());
}

Watcher::Loaded Watcher::load(const std::string& path, Sources& sources,
                              Diagnostics& diagnostics) const {
    std::shared_ptr<const Policy> policy;
    try {
        policy = load_policy(path, sources, diagnostics);
    } catch (const std::exception& error) {
        return failure("cannot load {}: {}", path, error.what());
    }
    if (!policy) {
        for (const auto& entry : diagnostics.sorted()) {
            if (entry.severity == Severity::error) return tl::make_unexpected(entry.summary());
        }
        return failure("cannot load {}", path);
    }
    if (policy->needs_cluster_facts && !setup_.cluster_facts) {
        return failure("{} needs facts about the cluster, but {}", path,
                       setup_.cluster_facts.error());
    }
    return policy;
}

void Watcher::adopt(const Loaded& loaded, const PolicyArchive& archive) {
    publish(loaded);
    status_.digest = archive.digest();
    status_.loaded = current_instant();
    status_.error.clear();
    publish_status();
    if (const auto saved = replace_file(setup_.archive_path, archive.to_json(), 0600); !saved) {
        setup_.log(LogLevel::error, "the last good copy is not up to date: " + saved.error());
    }
    setup_.log(LogLevel::info, fmt::format("loaded {} ({}, digest {})", setup_.policy_path,
                                           counted(archive.size(), "file"), status_.digest));
}

void Watcher::reject(const std::string& reason) {
    status_.error = reason;
    publish_status();
    if (policy()) {
        setup_.log(LogLevel::error, fmt::format("{} was not loaded; digest {} stays in force",
                                                setup_.policy_path, status_.digest));
    } else {
        publish(tl::make_unexpected(reason));
        setup_.log(LogLevel::error, setup_.policy_path + " was not loaded");
    }
}

void Watcher::restore() {
    const auto& path = setup_.archive_path;
    if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return;
    auto archive = read_trusted(path, setup_.slurm_user, PolicyArchive::max_bytes)
                       .and_then(PolicyArchive::parse);
    Diagnostics diagnostics;
    const auto loaded = archive ? load(archive->policy_path(), *archive, diagnostics)
                                : Loaded(tl::make_unexpected(archive.error()));
    if (!loaded) {
        setup_.log(LogLevel::error,
                   fmt::format("the last good copy, {}, is of no use: {}", path, loaded.error()));
        return;
    }
    publish(loaded);
    status_.digest = archive->digest();
    status_.loaded = current_instant();
    setup_.log(LogLevel::info, fmt::format("loaded the last good copy, {} ({}, digest {})", path,
                                           counted(archive->size(), "file"), status_.digest));
}

LoadStatus Watcher::status() const {
    const std::lock_guard lock(mutex_);
    return published_status_;
}

void Watcher::publish_status() {
    {
        const std::lock_guard lock(mutex_);
        published_status_ = status_;
    }
    const auto path =
        std::filesystem::path(setup_.archive_path).replace_filename(LoadStatus::file_name);
    if (const auto written = replace_file(path, status_.to_json().indented() + "\n", 0644);
        !written) {
        // No status is better than an old one.
        unlink(path.c_str());
        setup_.log(LogLevel::error, "doctor will not know the policy in force: " + written.error());
    }
}

void Watcher::publish(Loaded loaded) {
    // The old policy is freed after the lock is released.
    const std::lock_guard lock(mutex_);
    std::swap(current_, loaded);
}

}  // namespace slurmgate
