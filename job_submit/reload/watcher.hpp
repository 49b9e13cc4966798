// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/load/load_status.hpp"
#include "common/load/sources.hpp"
#include "common/policy/policy.hpp"
#include "job_submit/daemon/log.hpp"

namespace slurmgate {

class PolicyArchive;

struct WatcherSetup {
    std::string policy_path;
    /// Where the last good policy is kept. The status file lies beside it.
    std::string archive_path;
    uid_t slurm_user = 0;
    /// Fails where the controller's memory cannot be read.
    Result<> cluster_facts;
    std::function<void(LogLevel, std::string_view)> log = log_line;
    /// A half-written file may be a valid policy, so files are loaded only once they have not
    /// changed for this long.
    std::chrono::milliseconds quiet_period = std::chrono::seconds(1);
};

/// Keeps the newest good policy in force. `policy` and `status` may be called from any thread, and
/// the rest from one at a time.
class Watcher {
  public:
    using Clock = std::chrono::steady_clock;
    using Loaded = Result<std::shared_ptr<const Policy>>;

    static constexpr std::chrono::milliseconds poll_period{200};

    explicit Watcher(WatcherSetup setup) : setup_(std::move(setup)) {}

    /// Loads the policy, or else its last good copy. Waits a little for files being written.
    void start();
    /// Looks at the files once, and loads them if they have changed and `quiet_period` has passed
    /// since.
    void poll(Clock::time_point now);

    /// The policy in force, or why there is none. Never waits for a load.
    Loaded policy() const;
    LoadStatus status() const;

  private:
    /// For each path, a text that changes with the file or with the result of `check_trusted`.
    using Fingerprints = std::map<std::string, std::string>;
    class Recorder;

    Fingerprints current_fingerprints(const Fingerprints& fingerprints) const;
    void attempt(Clock::time_point now);
    Loaded load(const std::string& path, Sources& sources, Diagnostics& diagnostics) const;
    void adopt(const Loaded& loaded, const PolicyArchive& archive);
    void reject(const std::string& reason);
    void restore();
    void publish(Loaded loaded);
    void publish_status();

    WatcherSetup setup_;
    /// The files of the last attempt, as last seen, and since when they have looked so.
    Fingerprints seen_;
    Clock::time_point seen_since_;
    /// The files as in `seen_` have been loaded or rejected.
    bool is_handled_ = false;
    LoadStatus status_;

    mutable std::mutex mutex_;
    Loaded current_ = failure("the policy is still being written");
    LoadStatus published_status_;
};

}  // namespace slurmgate
