// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/job/option_values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "common/job/canonical.hpp"

namespace slurmgate::typed {
namespace {

using std::chrono::days;
using std::chrono::seconds;

Result<Count> read_scaled(std::string_view text) {
    const std::string word = lower(trim(text));
    const Count scale = word.ends_with('k') ? 1024 : word.ends_with('m') ? 1024 * 1024 : 1;
    auto count = parse_count(std::string_view(word).substr(0, word.size() - (scale > 1 ? 1 : 0)));
    if (!count) return count;
    if (product(*count, scale) > large) return failure("'{}' is too large", text);
    return *count * scale;
}

std::optional<seconds> offset_from_now(const std::string& text) {
    static const RE2 form(
        R"(now\s*(?:([+-])\s*(\d{1,9})\s*(?:(second|minute|hour|day|week)s?)?)?)");
    std::string sign;
    std::string digits;
    std::string unit;
    if (!RE2::FullMatch(text, form, &sign, &digits, &unit)) return std::nullopt;
    const auto length = parse_duration("0" + digits + (unit.empty() ? 's' : unit.front()));
    if (!length) return std::nullopt;
    return sign == "-" ? -length->seconds() : length->seconds();
}

// Takes the time of day out of `text`, as HH:MM:SS, or "".
std::string take_clock(std::string& text) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> named{
        {{"midnight", "00:00"},
         {"elevenses", "11:00"},
         {"noon", "12:00"},
         {"fika", "15:00"},
         {"teatime", "16:00"}}};
    for (const auto& [name, clock] : named) text = replace_all(text, name, clock);
    static const RE2 form(R"([t\s-]*(\d{1,2}):(\d\d)(:\d\d)?\s*([ap]m)?\s*)");
    int hour = 0;
    std::string minute;
    std::string second;
    std::string half;
    if (!RE2::PartialMatch(text, form, &hour, &minute, &second, &half)) return {};
    RE2::Replace(&text, form, "");
    if (!half.empty() && hour <= 12) hour = hour % 12 + (half == "pm" ? 12 : 0);
    return fmt::format("{:02}:{}{}", hour, minute, second);
}

// The dates, as YYYY-MM-DD, that `text` may mean, earliest first.
Names dates_meant(const std::string& text, const Value& value) {
    const auto date_in = [&](days ahead) {
        return value.timezone.to_text(value.now + ahead).substr(0, 10);
    };
    if (text.empty()) return {date_in(days(0)), date_in(days(1))};
    if (text == "today") return {date_in(days(0))};
    if (text == "tomorrow") return {date_in(days(1))};
    static const RE2 american(R"((\d\d)[/.]?(\d\d)(?:[/.]?(\d\d))?)");
    std::string month;
    std::string day;
    std::string year;
    if (!RE2::FullMatch(text, american, &month, &day, &year)) return {text};
    const auto in_year = [&](auto number) { return fmt::format("{}-{}-{}", number, month, day); };
    if (!year.empty()) return {in_year("20" + year)};
    const Count this_year = parse_count(date_in(days(0)).substr(0, 4)).value_or(0);
    return {in_year(this_year), in_year(this_year + 1)};
}

}  // namespace

Result<Count> read_count(std::string_view text, Count largest) {
    auto count = parse_count(trim(text.substr(text.starts_with('+') ? 1 : 0)));
    if (!count || *count == 0 || *count > largest) {
        return failure("'{}' is not a whole number from 1 to {}", text, largest);
    }
    return count;
}

Result<Range> read_range(std::string_view text) {
    const auto dash = text.find('-');
    const auto least = read_scaled(text.substr(0, dash));
    const auto most = dash == std::string_view::npos ? least : read_scaled(text.substr(dash + 1));
    if (!least || !most)
        return failure("'{}' is not a count such as 2 or a range such as 2-4", text);
    if (*most < *least) return failure("the range '{}' ends below its start", text);
    return Range{*least, dash == std::string_view::npos ? std::nullopt : std::optional(*most)};
}

Result<Range> read_node_counts(std::string_view text) {
    std::vector<Count> sizes;
    for (const auto& item : split(text)) {
        auto range = read_range(item.substr(0, item.find(':')));
        if (!range) return range;
        sizes.insert(sizes.end(), {range->least, range->most.value_or(range->least)});
    }
    if (sizes.empty()) return failure("it needs a count such as 2 or a range such as 2-4");
    return Range{std::ranges::min(sizes), std::ranges::max(sizes)};
}

Result<Size> read_size(std::string_view text) {
    static const RE2 form(R"((?i)\+?(\d+)([kmgt]b?)?)");
    std::string digits;
    std::string unit;
    if (!RE2::FullMatch(std::string(text), form, &digits, &unit)) {
        return failure("'{}' is not a whole size such as 500, 1536M or 4G", text);
    }
    return parse_size(digits + (unit.empty() ? "M" : unit));
}

Result<Duration> read_time_limit(std::string_view text) {
    return parse_slurm_duration(text).map([](Duration length) {
        return length == Duration{} ? Duration::unlimited() : length.rounded_up_to_minutes();
    });
}

Result<Instant> read_instant(const Value& value) {
    std::string text = lower(trim(value.text));
    if (const auto offset = offset_from_now(text)) return value.now + *offset;
    static const RE2 epoch(R"(uts(\d{7,11}))");
    if (std::int64_t count = 0; RE2::FullMatch(text, epoch, &count)) return Instant(seconds(count));
    const std::string clock = take_clock(text);
    Result<Instant> found = failure("");
    for (const auto& date : dates_meant(text, value)) {
        found = value.timezone.parse(date + " " + (clock.empty() ? "00:00" : clock));
        if (found && *found > value.now) break;
    }
    if (found && !trim(value.text).empty()) return found;
    return failure("'{}' is not a time such as now+1hour, 16:00 or 2025-08-18T21:00", value.text);
}

Result<GresList> read_gres(std::string_view text) {
    Strings entries = split(text);
    for (auto& entry : entries) {
        if (!entry.starts_with("gres:") && !entry.starts_with("gres/")) entry.insert(0, "gres:");
    }
    auto list = parse_requested_gres(join(entries, ","));
    if (!list) return failure("'{}' is not a resource such as gpu:2 or gpu:a100:2", text);
    return list;
}

Result<std::optional<Duration>> read_delay(std::string_view text) {
    return parse_slurm_duration(text).map([](Duration length) {
        return length == Duration{} ? std::nullopt : std::optional(length);
    });
}

Result<bool> read_switch(std::string_view text) {
    const std::string word = lower(text);
    if (contains(Strings{"", "1", "yes", "set"}, word)) return true;
    if (contains(Strings{"0", "no", "off"}, word)) return false;
    return failure("'{}' is neither on nor off", text);
}

Result<std::int64_t> read_nice(std::string_view text) {
    const bool negative = text.starts_with('-');
    const auto amount = text.empty() ? 100 : parse_count(text.substr(negative ? 1 : 0));
    if (!amount || *amount > large - 2) {
        return failure("'{}' is not a whole number within {} of 0", text, large - 2);
    }
    return static_cast<std::int64_t>(*amount) * (negative ? -1 : 1);
}

Result<> switches(Job& job, const Value& value) {
    const auto mark = value.text.find('@');
    auto done = assign(job.switches, read_count(value.text.substr(0, mark), large));
    if (!done || mark == std::string_view::npos) return done;
    return assign(job.switches_wait, read_delay(value.text.substr(mark + 1)));
}

Result<> tres_bind(Job& job, const Value& value) {
    job.gpu_bind = gpu_setting(value.text);
    job.tres_bind = other_settings(value.text);
    return {};
}

}  // namespace slurmgate::typed
