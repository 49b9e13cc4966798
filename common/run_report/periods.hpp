// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/units.hpp"
#include "common/benchmark/journal.hpp"
#include "common/run_report/metric_set.hpp"

namespace slurmgate::benchmark {

/// From the start of an attempt or a step to the next. What is written meanwhile belongs to it.
struct Period {
    JournalEntry start;
    /// Empty unless this is a step that has finished.
    JournalEntry end;
    MetricSet of_ranks;
    /// From the output and the script's metrics file.
    MetricSet written;
    /// The pattern for success has matched while its step ran.
    bool shows_success = false;
    /// It has matched at another time of the period.
    bool success_follows = false;
    /// A later step has written the output anew.
    bool is_overwritten = false;

    std::string field(const std::string& name) const;
    Count count(const std::string& name) const { return parse_count(field(name)).value_or(0); }
    double start_time() const;
    std::optional<double> end_time() const;
    std::optional<Count> exit_code() const;
    /// A hook's step is none.
    bool is_user_step() const { return field("kind") == "start" && count("attempt") > 0; }
};

/// The first is from before anything began.
std::vector<Period> read_periods(const RecordFiles& record);

/// Where the entry's mark for the Nth file is, unless that file has been written anew since.
std::optional<std::uint64_t> offset_of(const JournalEntry& entry, std::size_t file,
                                       const std::string& path);
/// Where each period starts in that file. If one has written it anew, the earlier have nothing in
/// it.
std::vector<std::uint64_t> offsets_of(const std::vector<Period>& periods, std::size_t file,
                                      const std::string& path);

/// For each period, whether another of the user's steps ran beside its own.
std::vector<bool> find_overlaps(const std::vector<Period>& periods);

}  // namespace slurmgate::benchmark
