// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/pbs/amounts.hpp"

#include <string>

#include "common/script/pbs_directives.hpp"

namespace slurmgate::pbs {
namespace {

constexpr std::string_view digits = "0123456789";

}  // namespace

Result<Count> parse_amount(std::string_view key, std::string_view text, Count least) {
    // Slurm keeps most counts in 16 bits.
    constexpr Count most = 65533;
    if (auto number = parse_count(text); number && *number >= least && *number <= most)
        return number;
    return failure("{} must be a whole number from {} to {}, not '{}'", key, least, most,
                   excerpt(text));
}

Result<Size> parse_bytes(std::string_view key, std::string_view text) {
    constexpr Count mebibyte = Count{1} << 20U;
    constexpr Count most_bytes = largest_size.mebibytes * mebibyte;
    constexpr Count bytes_per_word = 8;
    constexpr std::size_t bits_per_step = 10;
    const auto end = std::min(text.find_first_not_of(digits), text.size());
    std::string unit = lower(text.substr(end));
    const Count number = product(parse_count(text.substr(0, end)).value_or(0),
                                 unit.ends_with('w') ? bytes_per_word : 1);
    if (unit.ends_with('b') || unit.ends_with('w')) unit.pop_back();
    const auto step = unit.empty() ? 0 : std::string_view(" kmgtp").find(unit);
    const Count bytes = unit.size() > 1 || step == std::string_view::npos
                            ? 0
                            : product(number, Count{1} << (step * bits_per_step));
    if (bytes == 0 || bytes > most_bytes)
        return failure("{} must be a size such as 512mb or 16gb, not '{}'", key, excerpt(text));
    return Size{divide_rounding_up(bytes, mebibyte)};
}

Result<Duration> parse_walltime(std::string_view text) {
    std::string_view whole = text;
    if (const auto point = text.find('.');
        point < text.size() && parse_count(text.substr(point + 1)))
        whole = text.substr(0, point);
    const bool is_seconds = whole.find_first_not_of(digits) == std::string_view::npos;
    const auto time = parse_slurm_duration((is_seconds ? "0:" : "") + std::string(whole));
    if (!time) return failure("walltime must be like 01:30:00, not '{}'", excerpt(text));
    return time->seconds().count() == 0 ? Duration::unlimited() : time->rounded_up_to_minutes();
}

}  // namespace slurmgate::pbs
