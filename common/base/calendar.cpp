// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/calendar.hpp"

// The library's parser reads an unset value where `%T` fails, so `parse` does without that.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/tz.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <sstream>

#include "common/base/text.hpp"
#include "common/base/units.hpp"

namespace slurmgate {
namespace {

// The library's parser overflows on an offset that is a minus sign alone, and takes years below 0.
bool has_stray_minus(std::string_view text) {
    const auto is_stray = [](char sign, char next) {
        return sign == '-' && (next < '0' || next > '9');
    };
    return text.starts_with('-') || text.ends_with('-') ||
           std::ranges::adjacent_find(text, is_stray) != text.end();
}

template <class Point>
bool reads_as(const std::string& text, const std::string& format, Point& point) {
    if (has_stray_minus(text)) return false;
    std::istringstream stream(text);
    date::from_stream(stream, format.c_str(), point);
    return !stream.fail() && stream.peek() == std::istringstream::traits_type::eof();
}

// Takes the `:SS` out of `HH:MM:SS`.
std::chrono::seconds take_seconds(std::string& text) {
    const auto first = text.find(':');
    if (first == std::string::npos || text.size() < first + 6 || text[first + 3] != ':') return {};
    const auto seconds = parse_count(text.substr(first + 4, 2));
    if (!seconds || *seconds >= 60) return {};
    text.erase(first + 3, 3);
    return std::chrono::seconds(*seconds);
}

}  // namespace

Instant current_instant() {
    return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

Result<TimeZone> TimeZone::named(const std::string& name) {
    for (const auto& zone : date::get_tzdb().zones) {
        if (lower(zone.name()) != lower(name)) continue;
        TimeZone found;
        found.zone_ = &zone;
        return found;
    }
    return failure("'{}' is not a time zone such as Europe/Zurich or UTC", name);
}

const date::time_zone& TimeZone::zone() const {
    if (zone_ != nullptr) return *zone_;
    // Finding it reads files.
    static const date::time_zone& machines = *date::current_zone();
    return machines;
}

Result<Instant> TimeZone::parse(std::string_view text) const {
    auto spelled = replace_all(replace_all(lower(trim(text)), "t", " "), "z", "+00:00");
    const auto seconds = take_seconds(spelled);
    for (const std::string format : {"%F %R", "%F"}) {
        if (Instant instant; reads_as(spelled, format + "%Ez", instant)) return instant + seconds;
        date::local_seconds local;
        if (!reads_as(spelled, format, local)) continue;
        if (zone().get_info(local).result != date::local_info::unique) {
            return failure("the clocks change around '{}' in {}; add an offset such as +02:00",
                           text, zone().name());
        }
        return zone().to_sys(local) + seconds;
    }
    return failure("'{}' is not a date and time such as 2025-08-18 21:00", text);
}

std::string TimeZone::to_text(Instant instant) const {
    const bool on_the_minute = instant.time_since_epoch().count() % 60 == 0;
    return date::format(on_the_minute ? "%F %R %Z" : "%F %T %Z",
                        date::zoned_seconds(&zone(), instant));
}

}  // namespace slurmgate
