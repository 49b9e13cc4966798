// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <optional>
#include <string_view>

#include "common/base/result.hpp"
#include "common/job/job.hpp"

// Values as Slurm's commands spell them, and how each gets into a member of `Job`.
namespace slurmgate::typed {

/// The largest counts that Slurm's 16-bit and 32-bit fields hold.
constexpr Count small = 65'533;
constexpr Count large = 2'147'483'647;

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
/// `4G`, or a bare number of MiB.
Result<Size> read_size(std::string_view text);
/// Rounded up to minutes; 0 is unlimited.
Result<Duration> read_time_limit(std::string_view text);
/// `now+1hour`, `tomorrow`, `16:00`, `teatime`, `2025-08-18T21:00`, `08/18/25`.
Result<Instant> read_instant(const Value& value);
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

template <auto member>
Result<> text(Job& job, const Value& value) {
    job.*member = std::string(value.text);
    return {};
}

template <auto member>
Result<> list(Job& job, const Value& value) {
    job.*member = split(value.text);
    return {};
}

template <auto member, auto fixed = true>
Result<> constant(Job& job, const Value& /*value*/) {
    job.*member = fixed;
    return {};
}

template <auto member, Count largest = small>
Result<> count(Job& job, const Value& value) {
    return assign(job.*member, read_count(value.text, largest));
}

template <auto member>
Result<> size(Job& job, const Value& value) {
    return assign(job.*member, read_size(value.text));
}

template <auto member>
Result<> time_limit(Job& job, const Value& value) {
    return assign(job.*member, read_time_limit(value.text));
}

template <auto member>
Result<> instant(Job& job, const Value& value) {
    return assign(job.*member, read_instant(value));
}

/// Kept in seconds; 0 is none.
template <auto member>
Result<> delay(Job& job, const Value& value) {
    return parse_slurm_duration(value.text).map([&](Duration length) {
        job.*member = length == Duration{} ? std::nullopt : std::optional(length);
    });
}

Result<> licenses(Job& job, const Value& value);
/// `COUNT[@TIME]`.
Result<> switches(Job& job, const Value& value);
Result<> tres_bind(Job& job, const Value& value);

/// 100 if no value is given.
Result<> nice(Job& job, const Value& value);

}  // namespace slurmgate::typed
