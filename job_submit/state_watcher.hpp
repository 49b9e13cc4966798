// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "job_submit/controller/facts.hpp"

namespace slurmgate {

/// Keeps the plugin in step with the files that `settle` and `apply` leave for it in
/// StateSaveLocation, and saves what it has admitted. For one thread at a time.
class StateWatcher {
  public:
    static constexpr std::chrono::milliseconds poll_period{100};

    /// Reads the files for the first time.
    StateWatcher(std::string directory, uid_t slurm_user, const controller::Caches& caches);
    StateWatcher(const StateWatcher&) = delete;
    StateWatcher& operator=(const StateWatcher&) = delete;
    ~StateWatcher();

    void poll();

  private:
    std::string path_of(const char* name) const { return directory_ + "/" + name; }
    bool has_changed(const char* name);
    void read_totals();
    void read_exception_qos();
    void read_admissions();
    void save_admissions();

    std::string directory_;
    uid_t slurm_user_;
    std::shared_ptr<FundState> funds_;
    std::shared_ptr<controller::Published<ExceptionQos>> exception_qos_;
    std::map<std::string, std::string> fingerprints_;
    Instant saved_;
};

}  // namespace slurmgate
