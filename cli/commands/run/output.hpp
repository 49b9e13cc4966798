// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <string>

#include "cli/commands/run/job.hpp"

namespace slurmgate::running {

/// Copies what a job adds to its output files.
class OutputStreams {
  public:
    /// Separate error files always go to standard error.
    explicit OutputStreams(int output_descriptor) : output_descriptor_(output_descriptor) {}

    /// Says whether there was anything new. Fails if it cannot be written.
    Result<bool> copy_new(const WatchedJob& job);
    /// Copies all that is left, and returns the paths that could never be read.
    Result<std::map<std::string, std::string>> copy_rest(const WatchedJob& job);

  private:
    struct File {
        int destination = -1;
        Instant job_start;
        std::chrono::steady_clock::time_point last_active;
        off_t offset = 0;
        /// The bytes before `offset`. If they change, a requeued job has started the file anew.
        std::string tail;
        std::string unfinished_line;
        bool was_opened = false;
        int open_error = 0;
    };

    void find_files(const WatchedJob& job);
    static std::string read_more(const std::string& path, File& file, bool job_has_ended);
    static Result<bool> copy(const std::string& path, File& file, bool job_has_ended);

    int output_descriptor_;
    std::map<std::string, File> files_;
};

}  // namespace slurmgate::running
