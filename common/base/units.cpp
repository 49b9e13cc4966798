// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/base/units.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "common/base/text.hpp"

namespace slurmgate {
namespace {

constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;
// Both fit Slurm's fields with room to spare: 32-bit minutes and 63-bit MiB.
constexpr double longest_seconds = 1000.0 * 365 * day;
constexpr double largest_mebibytes = 1e15;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Takes a number such as 12 or 1.5 off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
    if (text.empty() || !is_digit(text.front())) return std::nullopt;
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return number;
}

std::optional<double> seconds_with_units(std::string_view text) {
    constexpr std::array<std::pair<char, std::int64_t>, 5> units{
        {{'w', 7 * day}, {'d', day}, {'h', hour}, {'m', minute}, {'s', 1}}};
    double total = 0;
    const auto* unit = units.begin();
    do {
        const auto amount = take_number(text);
        text = trim(text);
        if (!amount || text.empty()) return std::nullopt;
        while (unit != units.end() && unit->first != text.front()) ++unit;
        if (unit == units.end()) return std::nullopt;
        total += *amount * static_cast<double>((unit++)->second);
        text = trim(text.substr(1));
    } while (!text.empty());
    return total;
}

std::optional<double> seconds_in_slurm_form(std::string_view text) {
    std::vector<double> parts;
    bool has_days = false;
    while (true) {
        const auto part = take_number(text);
        if (!part || *part != std::floor(*part)) return std::nullopt;
        parts.push_back(*part);
        if (text.empty()) break;
        if (text.front() == '-' && parts.size() == 1) {
            has_days = true;
        } else if (text.front() != ':') {
            return std::nullopt;
        }
        text.remove_prefix(1);
    }
    if (parts.size() > (has_days ? 4 : 3)) return std::nullopt;
    constexpr std::array<double, 4> weights{day, hour, minute, 1};
    const std::size_t undated_first = parts.size() == 3 ? 1 : 2;
    std::size_t weight = has_days ? 0 : undated_first;
    double total = 0;
    for (const double part : parts) total += part * weights.at(weight++);
    return total;
}

Result<Duration> to_duration(double seconds, std::string_view text) {
    if (seconds > longest_seconds) return failure("'{}' is too long; write unlimited", text);
    return Duration(std::chrono::seconds(std::llround(seconds)));
}

bool means_unlimited(std::string_view word) { return word == "unlimited" || word == "infinite"; }

}  // namespace

Result<Count> parse_count(std::string_view text) {
    Count count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc::result_out_of_range) return failure("'{}' is too large", text);
    if (error != std::errc{} || end != text.data() + text.size()) {
        return failure("'{}' is not a whole number of 0 or more", text);
    }
    return count;
}

std::chrono::minutes Duration::whole_minutes() const {
    if (is_unlimited()) return std::chrono::minutes::max();
    return std::chrono::ceil<std::chrono::minutes>(length_);
}

Duration Duration::rounded_up_to_minutes() const {
    return is_unlimited() ? *this : Duration(whole_minutes());
}

Result<Duration> parse_duration(std::string_view text) {
    const std::string word = lower(trim(text));
    if (means_unlimited(word)) return Duration::unlimited();
    if (parse_count(word)) {
        return failure("'{0}' needs a unit: {0}m for minutes or {0}h for hours", word);
    }
    auto seconds = seconds_with_units(word);
    if (!seconds) seconds = seconds_in_slurm_form(word);
    if (!seconds) {
        return failure("'{}' is not a duration such as 20m, 2h, 1d12h, 2:00:00 or 4-0", text);
    }
    return to_duration(*seconds, text);
}

Result<Duration> parse_slurm_duration(std::string_view text) {
    const std::string word = lower(trim(text));
    if (means_unlimited(word) || word == "-1") return Duration::unlimited();
    // Slurm takes `2-` for two days, and no fraction, not even `.0`.
    const auto seconds = seconds_in_slurm_form(word.ends_with('-') ? word + "0" : word);
    if (!seconds || contains(word, '.'))
        return failure("'{}' is not a time such as 30, 2:00:00 or 4-0", text);
    return to_duration(*seconds, text);
}

Result<Size> parse_size(std::string_view text) {
    const std::string word = lower(trim(text));
    std::string_view unit = word;
    const auto amount = take_number(unit);
    unit = trim(unit);
    if (amount && unit.empty()) {
        if (*amount == 0) return Size{};
        return failure("'{0}' needs a unit: {0}M or {0}G", word);
    }
    const auto power = unit.empty() ? unit.npos : std::string_view("kmgtp").find(unit.front());
    if (!amount || power == unit.npos ||
        (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib")) {
        return failure("'{}' is not a size such as 512M or 4G", text);
    }
    const double mebibytes = std::ceil(*amount * std::pow(1024.0, static_cast<int>(power) - 1));
    if (mebibytes > largest_mebibytes) return failure("'{}' is too large", text);
    return Size{static_cast<std::uint64_t>(mebibytes)};
}

std::string to_text(Duration duration) {
    if (duration.is_unlimited()) return "unlimited";
    std::int64_t rest = duration.seconds().count();
    if (rest == 0) return "0s";
    std::string text = rest < 0 ? "-" : "";
    rest = std::abs(rest);
    const auto take = [&](std::int64_t unit, char letter) {
        if (rest >= unit) text += fmt::format("{}{}", rest / unit, letter);
        rest %= unit;
    };
    // Days are shown only from five on, since sites say "72 hours" but "7 days".
    if (rest >= 5 * day) take(day, 'd');
    take(hour, 'h');
    take(minute, 'm');
    take(1, 's');
    return text;
}

std::string to_slurm_text(Duration duration) {
    if (duration.is_unlimited()) return "UNLIMITED";
    const std::int64_t total = duration.seconds().count();
    const auto tail = fmt::format("{:02}:{:02}", total % hour / minute, total % minute);
    if (total < day) return fmt::format("{}:{}", total / hour, tail);
    return fmt::format("{}-{:02}:{}", total / day, total % day / hour, tail);
}

std::string to_text(Size size) {
    auto amount = size.mebibytes;
    std::string_view units = "MGTP";
    while (amount != 0 && amount % 1024 == 0 && units.size() > 1) {
        amount /= 1024;
        units.remove_prefix(1);
    }
    return fmt::format("{}{}", amount, units.front());
}

std::string number_text(double number) {
    if (std::isinf(number)) return number > 0 ? "unlimited" : "-unlimited";
    std::string text = fmt::format("{:.2f}", number);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.back() == '.') text.pop_back();
    return text == "-0" ? "0" : text;
}

}  // namespace slurmgate
