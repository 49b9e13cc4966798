// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>

#include "common/base/result.hpp"
#include "common/job/job.hpp"

// Values as Slurm's commands spell them, for the rows of the field table and for the options
// that have no row of their own.
namespace slurmgate::typed {

/// The largest counts that Slurm's 16-bit and 32-bit fields hold.
constexpr Count small = 65'533;
constexpr Count large = 2'147'483'647;
/// For the 32-bit fields that the clients do not keep in an `int`.
constexpr Count largest_32_bits = 4'294'967'293;

struct Value {
    std::string_view text;
    Instant now;
    const TimeZone& timezone;
};

struct Range {
    Count least = 0;
    std::optional<Count> most;
};

/// From 1 to `largest`.
Result<Count> read_count(std::string_view text, Count largest);
/// `2`, `2-4`, `1k`.
Result<Range> read_range(std::string_view text);
/// `2`, `2-4`, a list such as `2,4,8`, or a range with a step such as `2-8:2`. It has both bounds.
Result<Range> read_node_counts(std::string_view text);
/// `4G`, or a bare number of MiB.
Result<Size> read_size(std::string_view text);
/// Rounded up to minutes; 0 is unlimited.
Result<Duration> read_time_limit(std::string_view text);
/// `now+1hour`, `tomorrow`, `16:00`, `teatime`, `2025-08-18T21:00`, `08/18/25`.
Result<Instant> read_instant(const Value& value);
/// Kept in seconds; none for 0.
Result<std::optional<Duration>> read_delay(std::string_view text);
/// `yes`, `no`, `1`, `0` and the like. No value is yes.
Result<bool> read_switch(std::string_view text);
/// 100 if no value is given.
Result<std::int64_t> read_nice(std::string_view text);
/// As `--gres` takes it, with or without Slurm's prefix.
Result<GresList> read_gres(std::string_view text);

using Setter = Result<> (*)(Job&, const Value&);

/// What an option, by its long name, does to a job.
struct OptionSetter {
    std::string_view name;
    Setter set;
};

template <class Member, class Read>
Result<> assign(Member& member, Result<Read> read) {
    if (!read) return tl::make_unexpected(read.error());
    member = std::move(*read);
    return {};
}

template <auto member, auto fixed = true>
Result<> constant(Job& job, const Value& /*value*/) {
    job.*member = fixed;
    return {};
}

/// `COUNT[@TIME]`.
Result<> switches(Job& job, const Value& value);
Result<> tres_bind(Job& job, const Value& value);

}  // namespace slurmgate::typed
