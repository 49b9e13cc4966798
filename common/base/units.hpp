// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "common/base/result.hpp"

namespace slurmgate {

/// Cores, nodes, tasks, GPUs, jobs.
using Count = std::uint64_t;

/// Saturates, since the factors are whatever a user typed.
constexpr Count product(Count left, Count right) {
    Count result = 0;
    return __builtin_mul_overflow(left, right, &result) ? std::numeric_limits<Count>::max()
                                                        : result;
}
constexpr Count divide_rounding_up(Count dividend, Count divisor) {
    if (divisor == 0) return dividend;
    return dividend / divisor + (dividend % divisor == 0 ? 0 : 1);
}
Result<Count> parse_count(std::string_view text);

/// A length of time, or "unlimited", which is above all others.
class Duration {
  public:
    constexpr Duration() = default;
    constexpr explicit Duration(std::chrono::seconds length) : length_(length) {}
    static constexpr Duration unlimited() { return Duration(std::chrono::seconds::max()); }

    constexpr bool is_unlimited() const { return *this == unlimited(); }
    constexpr std::chrono::seconds seconds() const { return length_; }
    /// Slurm keeps time limits in minutes and rounds up.
    std::chrono::minutes whole_minutes() const;
    Duration rounded_up_to_minutes() const;

    auto operator<=>(const Duration&) const = default;

  private:
    std::chrono::seconds length_{};
};

constexpr double minutes_per_hour = 60;

struct Size {
    std::uint64_t mebibytes = 0;
    auto operator<=>(const Size&) const = default;
};

/// As a policy spells it: `90s`, `20m`, `1d12h`, `2:00:00`, `4-0`, `unlimited`; no bare number.
Result<Duration> parse_duration(std::string_view text);
/// As `sbatch --time` spells it: `M`, `M:S`, `H:M:S`, `D-H[:M[:S]]`, `unlimited`.
Result<Duration> parse_slurm_duration(std::string_view text);
/// `512M`, `4G`, `4GB`, `1.5T`; no bare number but 0. Rounds up to a whole MiB.
Result<Size> parse_size(std::string_view text);

/// `2h1m`, `72h`, `14d`, `unlimited`.
std::string to_text(Duration duration);
/// `2:01:00`, `3-00:00:00`, `UNLIMITED`.
std::string to_slurm_text(Duration duration);
/// `512M`, `4G`.
std::string to_text(Size size);
/// At most two decimals: `12`, `0.25`.
std::string number_text(double number);

}  // namespace slurmgate
