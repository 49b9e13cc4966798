// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "job_submit/daemon/background.hpp"
#include "job_submit/daemon/log.hpp"
#include "job_submit/log/log_file.hpp"

namespace slurmgate {

struct DecisionLogSetup {
    /// Lines beyond this are dropped until earlier ones are written. One user's lines may not take
    /// more than the space that remains free.
    std::size_t max_queued_bytes = std::size_t{16} << 20;
    std::function<Appended(const std::string& path, std::string_view lines)> append = append_lines;
    std::function<void(LogLevel, std::string_view)> report = log_line;
};

/// Writes decisions from a thread of its own, which also looks up the users' names and groups, so
/// that a hook waits for neither the disk nor the directory.
class DecisionLog {
  public:
    explicit DecisionLog(DecisionLogSetup setup = {});
    DecisionLog(const DecisionLog&) = delete;
    DecisionLog& operator=(const DecisionLog&) = delete;
    /// Gives the queued lines a moment to reach the disk.
    ~DecisionLog();

    /// `decision` is an object with all of the line's members but the format, the time, the user,
    /// the caller and the groups. Overlong texts and lists in it are cut, and named in `shortened`.
    void add(const std::string& path, uid_t owner, uid_t caller, const Json& decision);

  private:
    class Queue;

    std::shared_ptr<Queue> queue_;
    PeriodicThread writer_;
};

}  // namespace slurmgate
