// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/run_report/periods.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "common/benchmark/file_parts.hpp"

namespace slurmgate::benchmark {
namespace {

std::string field_in(const JournalEntry& entry, const std::string& name) {
    const auto found = entry.find(name);
    return found == entry.end() ? "" : found->second;
}

}  // namespace

std::string Period::field(const std::string& name) const { return field_in(start, name); }

double Period::start_time() const { return std::strtod(field("time").c_str(), nullptr); }

std::optional<double> Period::end_time() const {
    return end.empty() ? std::nullopt
                       : std::optional(std::strtod(field_in(end, "time").c_str(), nullptr));
}

std::optional<Count> Period::exit_code() const {
    return end.empty() ? std::nullopt
                       : std::optional(parse_count(field_in(end, "exit_code")).value_or(1));
}

std::vector<Period> read_periods(const RecordFiles& record) {
    std::vector<Period> periods(1);
    std::map<std::string, std::size_t> by_key;
    for (auto& entry : read_journal(record)) {
        const std::string key = field_in(entry, "key");
        if (entry["kind"] == "end" && by_key.contains(key)) {
            periods[by_key[key]].end = std::move(entry);
        } else if (entry["kind"] == "start" || entry["kind"] == "attempt") {
            by_key[key] = periods.size();
            periods.push_back({std::move(entry)});
        }
    }
    return periods;
}

std::optional<std::uint64_t> offset_of(const JournalEntry& entry, std::size_t file,
                                       const std::string& path) {
    const Strings marks = split(field_in(entry, "marks"));
    return file < marks.size() ? find_mark(path, marks[file]) : 0;
}

std::vector<std::uint64_t> offsets_of(const std::vector<Period>& periods, std::size_t file,
                                      const std::string& path) {
    std::vector<std::uint64_t> offsets;
    for (const auto& period : periods)
        offsets.push_back(offset_of(period.start, file, path).value_or(0));
    for (std::size_t at = offsets.size() - 1; at > 0; --at)
        offsets[at - 1] = std::min(offsets[at - 1], offsets[at]);
    return offsets;
}

std::vector<bool> find_overlaps(const std::vector<Period>& periods) {
    std::vector<bool> overlaps(periods.size());
    std::size_t longest = 0;
    double busy_until = 0;
    for (std::size_t at = 0; at < periods.size(); ++at) {
        const Period& period = periods[at];
        if (period.field("kind") == "attempt") busy_until = 0;
        if (!period.is_user_step()) continue;
        if (period.start_time() < busy_until) overlaps[at] = overlaps[longest] = true;
        if (const double end = period.end_time().value_or(std::numeric_limits<double>::max());
            end > busy_until) {
            busy_until = end;
            longest = at;
        }
    }
    return overlaps;
}

}  // namespace slurmgate::benchmark
