// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/text.hpp"

namespace slurmgate::benchmark {

/// The directory in which a run is noted while it lasts. Its report is made from that, also if the
/// supervisor is killed.
struct RecordFiles {
    std::string directory;

    /// The script's $BENCHMARK_METRICS.
    std::string metrics() const { return directory + "/metrics"; }
    /// What the supervisor and each srun add.
    std::string journal() const { return directory + "/journal"; }
    /// The patterns, and the output files as they were at the start.
    std::string plan() const { return directory + "/plan"; }
    /// Holds JSON objects with what each node has seen, by its name.
    std::string summaries() const { return directory + "/summaries"; }
};

/// Fields by name. `kind` is `attempt`, `start`, `end` or `stripe`. It is not JSON, since every
/// Slurm command would then load a library for that.
using JournalEntry = std::map<std::string, std::string>;

Result<> add_to_journal(const RecordFiles& record, const JournalEntry& entry);
std::vector<JournalEntry> read_journal(const RecordFiles& record);

/// For an entry's `marks`: where the metrics file and each of `outputs` end now.
std::string marks_now(const RecordFiles& record, const Names& outputs);

}  // namespace slurmgate::benchmark
