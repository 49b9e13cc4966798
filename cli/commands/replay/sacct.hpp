// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdio>
#include <functional>
#include <optional>
#include <string_view>

#include "common/record/log_entry.hpp"

// Past jobs from Slurm's accounting, which keeps them as they were queued and not as they were
// typed.
namespace slurmgate {

/// The columns of `sacct --parsable2`, as its header names them.
class SacctColumns {
  public:
    /// Nullopt if the line is no such header, and a failure if it lacks a column that is needed.
    static Result<std::optional<SacctColumns>> from_header(std::string_view line);

    Result<LogEntry> read(std::string_view line) const;

  private:
    char delimiter_ = '|';
    Names names_;
};

/// Runs sacct, and lets `read` take its output as it comes.
Result<> with_sacct_output(Instant since, Instant until,
                           const std::function<Result<>(std::FILE*)>& read);

}  // namespace slurmgate
