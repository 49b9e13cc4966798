// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <string>

#include "common/run_report/findings.hpp"
#include "spank/stage/striping.hpp"

namespace slurmgate::benchmark {

/// The supervisor's side of a run's record.
class RunRecord {
  public:
    /// `outputs` are the files in which the patterns look.
    static Result<RunRecord> create(const std::string& directory, const RunOptions& run_options,
                                    Names outputs);

    const RecordFiles& files() const { return files_; }
    const Names& outputs() const { return outputs_; }
    Result<> begin_attempt(Count number) const;
    /// For when the supervisor may be killed.
    Result<> keep_summaries(const Json& summaries) const;
    void remove() const;

  private:
    RecordFiles files_;
    Names outputs_;
};

/// For a step that has looked at its images.
Result<> add_to_journal(const RecordFiles& record, const Striped& striped);

}  // namespace slurmgate::benchmark
