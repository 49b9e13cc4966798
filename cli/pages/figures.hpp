// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <ctime>
#include <string>

namespace slurmgate::reporting {

/// About four significant digits.
inline std::string short_number(double number) {
    const bool is_long = std::abs(number) >= 1e3 && std::abs(number) < 1e7;
    return is_long ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

/// `format` is strftime's.
inline std::string utc_text(double unix_seconds, const char* format = "%F %R") {
    const auto time = static_cast<std::time_t>(unix_seconds);
    std::tm parts{};
    gmtime_r(&time, &parts);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace slurmgate::reporting
