// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/calendar.hpp"

#include <glib.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>

#include "common/base/text.hpp"

namespace slurmgate {
namespace {

using std::chrono::seconds;

constexpr const char* zone_directory = "/usr/share/zoneinfo";

// Finds the zone's file here, because GLib is case-sensitive and accepts any path or POSIX rule.
std::string zone_file_named(const std::string& name) {
    std::filesystem::path found;
    for (const auto& part : split(lower(name), "/")) {
        std::error_code unreadable;
        const std::filesystem::directory_iterator entries(zone_directory / found, unreadable);
        const auto entry = std::find_if(begin(entries), end(entries), [&](const auto& one) {
            return lower(one.path().filename().string()) == part;
        });
        if (entry == end(entries)) return {};
        found /= entry->path().filename();
    }
    // The directory also holds tables, about which GLib would complain on standard error.
    std::string magic(4, ' ');
    std::ifstream(zone_directory / found).read(magic.data(), std::ssize(magic));
    return magic == "TZif" ? found.string() : "";
}

/// A date and time as it is written, whatever its zone.
struct WallClock {
    seconds since_epoch;
    std::optional<seconds> offset;
};

std::optional<WallClock> read_as(const std::string& text, const std::string& format) {
    std::tm fields{};
    const char* rest = strptime(text.c_str(), format.c_str(), &fields);
    if (rest != text.c_str() + text.size()) return std::nullopt;
    const auto offset =
        format.ends_with("%z") ? std::optional(seconds(fields.tm_gmtoff)) : std::nullopt;
    const std::tm written = fields;
    const seconds since_epoch(timegm(&fields));
    // strptime accepts impossible dates, such as 30 February, which timegm then normalizes.
    if (fields.tm_mday != written.tm_mday || fields.tm_sec != written.tm_sec) return std::nullopt;
    return WallClock{since_epoch, offset};
}

std::optional<WallClock> read_wall_clock(std::string_view text) {
    const auto spelled = replace_all(replace_all(lower(trim(text)), "t", " "), "z", "+00:00");
    for (const char* format : {"%F", "%F %R", "%F %T", "%F%z", "%F %R%z", "%F %T%z"}) {
        if (const auto clock = read_as(spelled, format)) return clock;
    }
    return std::nullopt;
}

}  // namespace

/// The rules of one zone.
struct TimeZone::Rules {
    std::unique_ptr<GTimeZone, void (*)(GTimeZone*)> zone;

    int interval_at(Instant instant) const {
        return g_time_zone_find_interval(zone.get(), G_TIME_TYPE_UNIVERSAL,
                                         instant.time_since_epoch().count());
    }
    seconds offset_at(Instant instant) const {
        return seconds(g_time_zone_get_offset(zone.get(), interval_at(instant)));
    }

    /// None where a change of the clocks skips that time, and two where it repeats it.
    std::set<Instant> instants_of(seconds local) const {
        std::set<Instant> found;
        for (const auto days : {std::chrono::days(-1), std::chrono::days(1)}) {
            const seconds offset = offset_at(Instant(local + days));
            if (offset_at(Instant(local - offset)) == offset) found.emplace(local - offset);
        }
        return found;
    }
};

Instant current_instant() { return std::chrono::floor<seconds>(std::chrono::system_clock::now()); }

Result<TimeZone> TimeZone::named(const std::string& name) {
    const std::string file = zone_file_named(name);
    GTimeZone* zone = file.empty() ? nullptr : g_time_zone_new_identifier(file.c_str());
    if (zone == nullptr)
        return failure("'{}' is not a time zone such as Europe/Zurich or UTC", name);
    TimeZone found;
    found.rules_ = std::make_shared<const Rules>(Rules{{zone, g_time_zone_unref}});
    return found;
}

const TimeZone::Rules& TimeZone::rules() const {
    if (rules_) return *rules_;
    // The zone of /etc/localtime, whatever a user's TZ says. Never freed, since slurmctld exits
    // while hooks still run.
    static const Rules* const local_rules = [] {
        GTimeZone* zone = g_time_zone_new_identifier(nullptr);
        return new Rules{{zone != nullptr ? zone : g_time_zone_new_utc(), g_time_zone_unref}};
    }();
    return *local_rules;
}

Result<Instant> TimeZone::parse(std::string_view text) const {
    const auto clock = read_wall_clock(text);
    if (!clock) return failure("'{}' is not a date and time such as 2025-08-18 21:00", text);
    if (clock->offset) return Instant(clock->since_epoch - *clock->offset);
    const auto instants = rules().instants_of(clock->since_epoch);
    if (instants.size() == 1) return *instants.begin();
    return failure("the clocks change around '{}' in {}; add an offset such as +02:00", text,
                   g_time_zone_get_identifier(rules().zone.get()));
}

std::chrono::local_seconds TimeZone::wall_clock(Instant instant) const {
    return std::chrono::local_seconds(instant.time_since_epoch() + rules().offset_at(instant));
}

Instant TimeZone::instant_at(std::chrono::local_seconds clock) const {
    const seconds local = clock.time_since_epoch();
    const auto instants = rules().instants_of(local);
    if (!instants.empty()) return *instants.begin();
    return Instant(local - rules().offset_at(Instant(local - std::chrono::days(1))));
}

Instant TimeZone::months_after(Instant instant, int months) const {
    using namespace std::chrono;
    const auto clock = wall_clock(instant);
    const auto day = floor<days>(clock);
    year_month_day date = year_month_day(day) + std::chrono::months(months);
    if (!date.ok()) date = date.year() / date.month() / last;
    return instant_at(local_days(date) + (clock - day));
}

std::string TimeZone::name() const {
    return rules_ ? g_time_zone_get_identifier(rules_->zone.get()) : "";
}

std::string TimeZone::to_text(Instant instant) const {
    const auto local = wall_clock(instant);
    const auto day = std::chrono::floor<std::chrono::days>(local);
    const std::chrono::year_month_day date(day);
    const std::chrono::hh_mm_ss time(local - day);
    const bool on_the_minute = instant.time_since_epoch().count() % 60 == 0;
    return fmt::format(
        "{:04}-{:02}-{:02} {:02}:{:02}{} {}", static_cast<int>(date.year()),
        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
        time.hours().count(), time.minutes().count(),
        on_the_minute ? "" : fmt::format(":{:02}", time.seconds().count()),
        g_time_zone_get_abbreviation(rules().zone.get(), rules().interval_at(instant)));
}

}  // namespace slurmgate
